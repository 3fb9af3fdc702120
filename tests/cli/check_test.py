"""--check and --bench, with a C compiler that plants a fault in the kernels."""

import tempfile

from harness import CommandTest, example, main

# Adds the statement $FAULT to the end of each kernel that writes $VICTIM and mentions $MARK.
COMPILER = r"""#!/bin/sh
for file; do
  case $file in *.c)
    awk 'index($0, "restrict " ENVIRON["VICTIM"] " = ") && !/^ *const/ { writes = 1 }
         writes && index($0, ENVIRON["MARK"]) { marked = 1 }
         /^}/ { if (marked) print ENVIRON["FAULT"]; writes = marked = 0 }
         { print }' "$file" > "$file.new" && mv "$file.new" "$file"
  esac
done
exec cc "$@"
"""
THRESHOLD = "input x: f32[4000, 64]\ny = softmax(x)\noutput z = where(y > 0.01, y, 0)"
NAN_ROW = 'for (int i = 0; i < 64; i++) z[i] = __builtin_nanf("");'
CPU = ["--device=cpu", "--threads=1"]
BLOCK = [example("transformer_block"), "-DS=32", "-DD=128", "-DH=2"]


class CheckTest(CommandTest):
    def plant(self, victim: str, fault: str, mark: str = "=") -> None:
        compiler = self.folder / self.program(COMPILER, "faulty-cc")
        compiler.chmod(0o755)
        self.environment.update(
            FUSEC_CC="./faulty-cc",
            FUSEC_CACHE_DIR=tempfile.mkdtemp(dir=self.folder),
            VICTIM=victim,
            FAULT=fault,
            MARK=mark,
        )

    def test_faults_behind_a_comparison_fail(self) -> None:
        source = self.program(THRESHOLD)
        self.plant("z", ";")
        self.fusec(source, "--check", *CPU)
        for fault, place in [
            (NAN_ROW, r"z\[0, 0\] is -?nan"),
            ("for (int i = 0; i < 64; i++) z[3999 * 64 + i] = 0;", r"z\[3999, \d+\] is 0,"),
            ("z[4000 * 64 - 1] = 0.005f;", r"z\[3999, 63\] is 0.00499"),
        ]:
            self.plant("z", fault)
            self.assertRegex(self.fusec(source, "--check", *CPU, status=4).stderr, place)

    def test_a_wrong_fused_plan_is_not_timed(self) -> None:
        self.plant("z", NAN_ROW, mark="exp_nonpositive")
        for action in ["--bench", "--tune"]:
            result = self.fusec(self.program(THRESHOLD), action, *CPU, status=4)
            self.assertIn("the fused plan gets 64 of the 256000 elements", result.stderr)
            self.assertNotIn("the unfused plan gets", result.stderr)
            self.assertNotIn("measured time", result.stdout)

    def test_a_transformer_block_is_constrained_throughout(self) -> None:
        for options in [["-DT=f32"], ["-DT=bf16"], ["-DT=f16", "--math=fast"]]:
            check = self.report(*BLOCK, *options, "--check", *CPU)["check"]
            self.assertTrue(check["passed"])
            for output in check["outputs"]:
                self.assertEqual(output["unconstrained"], 0)
                self.assertLess(output["atol"], 0.1)

    def test_a_small_fault_deep_in_a_block_is_named(self) -> None:
        self.plant("hidden", "hidden[777] = 1e-3f;")
        result = self.fusec(*BLOCK, "--check", *CPU, status=4)
        self.assertRegex(result.stderr, r"block.ex:\d+:\d+: note: hidden\[1, 265\] is 0.001")

    def test_a_long_fused_chain_is_held_to_the_unfused_plan(self) -> None:
        norms = "for i in range(12) { x = layernorm(x + r) }\noutput z = x"
        waves = "for i in range(20) { x = 3 * sin(x + r) - 2 * x }\noutput z = x"
        steps = norms.replace("z = x", "z = floor(x)")
        for chain, mark, fault in [
            (norms, "r_value", "z[9] = 7;"),
            (waves, "r_value", "z[9] = 0.1f;"),
            (steps, "r_value", NAN_ROW),
        ]:
            source = self.program("input x, r: f32[8, 512]\n" + chain)
            self.plant("z", fault, mark)
            stderr = self.fusec(source, "--check", *CPU, status=4).stderr
            self.assertIn("the fused plan gets", stderr)
            self.assertNotIn("the unfused plan gets", stderr)

    def test_right_results_that_cancel_pass(self) -> None:
        sigmoids = "input a, b: i32[1000]\noutput y = sigmoid(f32(a)) - sigmoid(f32(b))"
        halves = "input a, b: f16[50]\noutput y = f32(gelu(a)) - f32(b)"
        for source in [sigmoids, halves]:
            for math in ["--math=strict", "--math=fast"]:
                for seed in [2, 3, 9]:
                    self.fusec(self.program(source), "--check", *CPU, math, f"--seed={seed}")

    def test_fast_math_may_change_a_sensitive_result(self) -> None:
        source = self.program("input x, r: bf16[5000]\noutput y = sin(x * r * 300 + 1)")
        self.fusec(source, "--check", "--math=fast", *CPU)

    def test_a_check_that_shows_little_says_so(self) -> None:
        source = self.program("input x: f32[500, 8]\noutput y = sum(concat([x, -x], 1), 1)")
        result = self.fusec(source, "--check", *CPU)
        self.assertRegex(result.stderr, r"warning: the check says little about \d+ of the 500")
        for output in self.report(source, "--check", *CPU)["check"]["outputs"]:
            self.assertGreater(output["unconstrained"], 490)

    def test_a_backward_program_gets_real_saved_values(self) -> None:
        source = self.program(
            "input x: f32[64, 32]; input w: f32[32]; output y = w[argmax(x, -1)] * sum(x, -1)"
        )
        self.assertIn("saved_", self.fusec(source, "--backward=x,w", "--emit=ir", *CPU).stdout)
        self.assertIn("passed", self.fusec(source, "--backward=x,w", "--check", *CPU).stdout)

    def test_each_part_of_the_tolerance_can_be_given(self) -> None:
        source = self.program("input x: f32[100] ~ uniform(0, 0.001)\noutput z = exp(x)")
        self.plant("z", "z[5] = 1.01f;")
        for status, options in [
            (4, []),
            (4, ["--rtol=0.001"]),
            (0, ["--rtol=0.02"]),
            (0, ["--atol=0.02"]),
            (4, ["--rtol=0.001", "--atol=0.001"]),
            (0, ["--rtol=0.006", "--atol=0.006"]),
        ]:
            self.fusec(source, "--check", *CPU, *options, status=status)
        self.plant("z", "z[5] = __builtin_inff();")
        self.fusec(source, "--check", *CPU, "--rtol=1e30", status=4)


if __name__ == "__main__":
    main()
