"""What ptxas makes of the kernels for an H100, read from the disassembly."""

import functools
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "bench"))

from quality.in_flight import batches, bytes_in_flight_per_sm  # noqa: E402
from quality.machine_code import parse, read_cubin  # noqa: E402
from quality.sample import launches_in  # noqa: E402

FUSEC = os.environ.get("FUSEC", ROOT / "build/fusec")
MISSING_LIBRARY = 3


def example(name):
    return (ROOT / "examples" / f"{name}.ex").read_text()


@functools.cache
def kernels(program):
    """Each launch, with its machine code."""
    with tempfile.TemporaryDirectory() as folder:
        source, cubin = Path(folder, "p.ex"), Path(folder, "p.cubin")
        source.write_text(program)
        command = [FUSEC, source, "--gpu", "h100", "--emit"]
        subprocess.run([*command, "cubin", "-o", cubin], check=True)
        launches = launches_in(subprocess.check_output([*command, "cuda"], text=True))
        return [(launch, read_cubin(cubin, launch.name)) for launch in launches]


def opcodes(steps):
    return [step.opcode.split(".")[0] for step in steps]


class MachineCodeTest(unittest.TestCase):
    def test_batches_count_streamed_loads_until_one_is_used(self):
        steps = [
            "LDC.64 R2, c[0x0][0x210]",
            "ULDC.64 UR8, c[0x0][0x218]",
            "IMAD.WIDE R4, R0, 0x4, R2",
            "IADD3 R6, P0, R0, UR8, RZ",
            "LDG.E.128 R8, desc[UR4][R4.64]",
            "LDG.E R12, desc[UR4][R6.64]",
            "FADD R12, R12, 1",
            "LDG.E.64 R14, desc[UR4][R4.64+0x10]",
            "FADD R1, R11, R12",
            "LDG.E.U16 R16, desc[UR4][R4.64+0x20]",
            "FADD R1, R15, R1",
            "LDG.E R4, desc[UR4][R4.64+0x30]",
        ]
        path = parse("".join(f"/*{16 * i:04x}*/ {step} ;\n" for i, step in enumerate(steps)))
        self.assertEqual(batches(path, {0}), [[16, 8], [2, 4]])
        self.assertEqual(batches(path, {0, 1}), [[16, 4], [8, 2], [4]])

    def test_a_merge_loads_several_states_at_once(self):
        launch, code = kernels(example("batchnorm_relu"))[1]
        # A column has 262 states of each of three kinds, with five fields in all, for 32 threads.
        self.assertEqual(batches(code.path, launch.streamed), [[4] * 5 * 9])

    def test_early_loads_are_all_issued_before_one_is_used(self):
        for name, loads in (
            ("int4_decode", 8),
            ("add_layernorm", 6),
            ("dropout_layernorm", 6),
            ("transpose_add", 8),
            ("layernorm_backward", 4),
        ):
            launch, code = kernels(example(name))[0]
            self.assertEqual(batches(code.path, launch.streamed), [[16] * loads], name)
            self.assertGreaterEqual(bytes_in_flight_per_sm(code, launch), 32 << 10, name)

    def test_a_cluster_has_one_fence_for_each_merge_and_none_after_its_stores(self):
        for result, merges in ("rmsnorm", 1), ("softmax", 2):
            [(_, code)] = kernels(f"input x: bf16[512, 131072]; output y = {result}(x)")
            path = opcodes(code.path)
            self.assertEqual(path.count("MEMBAR"), merges)
            self.assertFalse(
                {"MEMBAR", "UCGABAR_ARV", "UCGABAR_WAIT"} & {*path[path.index("STG") :]}
            )

    def test_whole_warps_shuffle_with_a_constant_mask(self):
        for program in (
            example("groupnorm_silu"),
            example("rmsnorm_fp8"),
            example("qk_norm_rope"),
            example("layernorm_backward"),
            "input x: bf16[65536, 64]; output y = softmax(x)",
            "input x: f32[65536, 256]; y = x * mean(x, -1, true); output y; output z = sum(y, 0)",
        ):
            code = kernels(program)[0][1]
            self.assertIn("SHFL", opcodes(code.path), program)
            self.assertNotIn("MATCH", opcodes(code.instructions), program)

    def test_groups_that_may_leave_early_keep_their_own_mask(self):
        for program in (
            "input x: bf16[1001, 64]; output y = softmax(x)",
            "dynamic dim B = 1024; input x: bf16[B, 64]; output y = softmax(x)",
            "input x: f32[65537, 256]; y = x * mean(x, -1, true); output y; output z = sum(y, 0)",
        ):
            source = subprocess.check_output(
                [FUSEC, "-", "--gpu", "h100", "--emit", "cuda"], input=program, text=True
            )
            self.assertTrue("group_mask(" in source, program)


if __name__ == "__main__":
    if not shutil.which("cuobjdump") or not shutil.which("nvdisasm"):
        print("skipped: NVIDIA's cuobjdump and nvdisasm are not on the PATH")
        sys.exit(77)
    probe = [FUSEC, ROOT / "examples/swiglu.ex", "--emit", "ptx"]
    if subprocess.run(probe, capture_output=True, check=False).returncode == MISSING_LIBRARY:
        print("skipped: NVRTC is not installed")
        sys.exit(77)
    unittest.main(verbosity=2)
