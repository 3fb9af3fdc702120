"""GPU description files: what --devices --json writes, and what --gpu reads."""

import json
import re
from typing import Any

from harness import CommandTest, example, main

REQUIRED = {"name": "card", "arch": "sm_90", "sm_count": 132}
REQUIRED |= {"bytes_per_second": 3.35e12, "flops_per_second": 67e12}
LAPTOP = {"name": "laptop", "bytes_per_second": 50e9, "flops_per_second": 100e9}
COPY = "input x: f32[67108864]\noutput y = x + 1\n"


class DescriptionTest(CommandTest):
    def plan_on(self, card: dict[str, Any], program: str) -> Any:
        return self.report(program, "--gpu", self.program(json.dumps(card), "card.json"))["fused"]

    def test_a_models_description_plans_and_predicts_as_the_model_does(self) -> None:
        models = self.report("--devices")["models"]
        self.assertIn("a100-40gb", [model["name"] for model in models])
        for model in models:
            for program in example("layernorm_backward"), example("transformer_block"):
                wanted = self.report(program, "--gpu", model["name"])["fused"]
                self.assertEqual(self.plan_on(model, program), wanted, model["name"])

    def test_each_constant_moves_the_prediction(self) -> None:
        def seconds(**constants: float) -> float:
            usual = {"copy_efficiency": 0.8, "launch_seconds": 1e-6}
            card = REQUIRED | usual | constants
            return float(self.plan_on(card, self.program(COPY))["predicted_seconds"])

        usual = seconds()
        self.assertAlmostEqual(seconds(launch_seconds=3e-6) - usual, 2e-6, delta=1e-12)
        self.assertAlmostEqual((seconds(copy_efficiency=0.4) - 1e-6) / (usual - 1e-6), 2)
        self.assertGreater(seconds(bytes_in_flight_per_sm=1 << 20), 2 * usual)

    def test_bytes_in_flight_given_in_kib_are_refused(self) -> None:
        card = self.program(json.dumps(REQUIRED | {"bytes_in_flight_per_sm": 32}), "card.json")
        self.refused(1, [card, "bytes_in_flight_per_sm", "from 1024"], "--devices", "--gpu", card)

    def test_a_file_is_read_however_it_was_saved(self) -> None:
        program = self.program(COPY)
        wanted = self.plan_on(REQUIRED, program)
        text = json.dumps(REQUIRED, indent=2).replace("\n", "\r\n")
        for name, encoding in ("a.json", "utf-8-sig"), ("b.json", "utf-16"), ("C.JSON", "utf-8"):
            (self.folder / name).write_bytes(text.encode(encoding))
            self.assertEqual(self.report(program, "--gpu", name)["fused"], wanted, name)
        self.refused(1, ["cannot read ./", "Is a directory"], program, "--gpu", "./")

    def test_a_file_is_listed_with_the_keys_that_it_left_out(self) -> None:
        card = self.program(json.dumps(REQUIRED), "card.json")
        models = {
            model["name"]: model for model in self.report("--devices", "--gpu", card)["models"]
        }
        self.assertEqual(models["card"], models["h100"] | {"name": "card"})

    def test_two_rates_give_the_plain_roofline(self) -> None:
        card = self.program(json.dumps(LAPTOP), "card.json")
        report = self.report(example("transformer_block"), "-DT=bf16", "--gpu", card)
        self.assertIsNone(report["device"]["arch"])
        for kernel in report["unfused"]["kernels"] + report["fused"]["kernels"]:
            times = {"memory": kernel["bytes"] / 50e9, "compute": kernel["flops"] / 100e9}
            self.assertAlmostEqual(kernel["predicted_seconds"] / max(times.values()), 1)
            self.assertEqual(times[kernel["bound"]], max(times.values()))
        on_h100 = self.report(example("transformer_block"), "-DT=bf16")
        self.assertEqual(report["fused"]["bytes"], on_h100["fused"]["bytes"])
        listed = self.report("--devices", "--gpu", card)["models"][-1]
        self.assertEqual(self.plan_on(listed, self.program(COPY)), self.plan_on(LAPTOP, "p.ex"))
        slow_start = self.plan_on(LAPTOP | {"launch_seconds": 1e-3}, "p.ex")
        self.assertAlmostEqual(slow_start["predicted_seconds"], 1e-3 + 2**29 / 50e9)

    def test_two_rates_are_too_few_for_code(self) -> None:
        program, card = self.program(COPY), self.program(json.dumps(LAPTOP), "card.json")
        for flags in "--emit cuda", "--export out", "--bench", "--device sim", "--arch sm_90":
            self.refused(2, [card, '"arch"'], program, "--gpu", card, *flags.split())
        self.program(json.dumps(LAPTOP | {"sm_count": 4}), card)
        self.refused(1, [card, "sm_count", '"arch"'], program, "--gpu", card)
        self.program(json.dumps({"name": "laptop", "bytes_per_second": 50e9}), card)
        self.refused(1, [card, "flops_per_second"], program, "--gpu", card)

    def tensor_rates(self, card: dict[str, Any]) -> list[Any]:
        path = self.program(json.dumps(card), "card.json")
        device = self.report(self.program(COPY), "--gpu", path)["device"]
        keys = "tf32_flops_per_second", "fp8_flops_per_second", "int8_ops_per_second"
        return [device[key] for key in keys]

    def test_other_tensor_rates_follow_the_16_bit_rate_and_the_architecture(self) -> None:
        doubled = REQUIRED | {"tensor_flops_per_second": 2 * 989e12}
        self.assertEqual(self.tensor_rates(doubled), [990e12, 3958e12, 3958e12])
        given = doubled | {"fp8_flops_per_second": 1e15}
        self.assertEqual(self.tensor_rates(given), [990e12, 1e15, 3958e12])
        for arch, has in ("sm_75", [False, False, True]), ("sm_86", [True, False, True]):
            rates = self.tensor_rates(REQUIRED | {"arch": arch})
            self.assertEqual([rate is not None for rate in rates], has, arch)

    def test_fast_math_moves_an_f32_matmul_to_the_tf32_ceiling(self) -> None:
        program = self.program("input a, b: f32[4096, 4096]\noutput y = a @ b")
        cases = ("h100", "strict", 67e12), ("h100", "fast", 495e12), ("t4", "fast", 8.1e12)
        for gpu, math, ceiling in cases:
            options = program, "--gpu", gpu, "--math", math
            (kernel,) = self.report(*options)["fused"]["kernels"]
            self.assertEqual(kernel["flops_per_second"], ceiling)
            self.assertAlmostEqual(kernel["predicted_seconds"] * ceiling / 2**37, 1, delta=0.01)
            table = self.fusec(*options, "--svg", "roofs.svg").stdout
            for text in table, (self.folder / "roofs.svg").read_text():
                self.assertEqual("TF32" in text, ceiling == 495e12)

    def test_an_8_bit_input_adds_its_roof(self) -> None:
        cases = ("f8e4m3", "h100", ["FP8 1.98"]), ("f8e5m2", "a100", []), ("i8", "t4", ["INT8 130"])
        for dtype, gpu, roofs in cases:
            program = self.program(f"input x: {dtype}[4096]\noutput y = f32(x) * 3")
            self.fusec(program, "--gpu", gpu, "--svg", "roofs.svg")
            picture = (self.folder / "roofs.svg").read_text()
            self.assertEqual(re.findall(r"(?:FP8|INT8) [\d.]+", picture), roofs)

    def test_close_roofs_all_have_labels(self) -> None:
        program = self.program(
            "input x: f8e4m3[64]; input n: i8[64]; input a: f32[2048, 2048]\n"
            "output y, b, c = f32(x) + n, a @ a, bf16(a) @ bf16(a)"
        )
        for gpu in "h100", "rtx4090", "b200":
            self.fusec(program, "--gpu", gpu, "--math", "fast", "--svg", "roofs.svg")
            for name in "INT8", "FP8", "tensor", "TF32", "FP32", "memory":
                self.assertIn(name, (self.folder / "roofs.svg").read_text(), gpu)


if __name__ == "__main__":
    main()
