"""Every pattern of bits survives a bitcast, NaNs included, whether or not it reaches memory."""

from harness import CommandTest, main, skip_all

try:
    import numpy as np
except ImportError:
    skip_all("NumPy is not installed")

# Each float, the integer of its width, and their codes in a .npy file.
PAIRS = [
    ("f8e4m3", "i8", "V1", "i1"),
    ("f8e5m2", "u8", "V1", "u1"),
    ("f16", "i16", "f2", "i2"),
    ("bf16", "i16", "V2", "i2"),
    ("f32", "i32", "f4", "i4"),
    ("f64", "i64", "f8", "i8"),
]

PROGRAM = """
input x: {real}[256, 256]
input bits: {whole}[256, 256]
made = bitcast(bits, {real})
output made
output read = bitcast(x, {whole})
output back = bitcast(made, {whole})
output turned = bitcast(transpose(x), {whole})
output chosen = bitcast(where(bits < 5, x, transpose(made)), {whole})
output joined = concat([made[:100], x[100:]])
"""


class BitcastTest(CommandTest):
    def check(self, device: str) -> None:
        for real, whole, real_code, whole_code in PAIRS:
            # Wider types get each pattern at both ends, which makes NaNs of both kinds.
            patterns = np.arange(1 << 16, dtype="u8").reshape(256, 256)
            bits = (patterns * np.uint64(0x1000000010001)).astype(whole_code)
            np.savez(self.folder / "in.npz", x=bits.view(real_code), bits=bits)
            program = self.program(PROGRAM.format(real=real, whole=whole))
            wanted = dict.fromkeys(("made", "read", "back", "joined"), bits)
            wanted |= {"turned": bits.T, "chosen": np.where(bits < 5, bits, bits.T)}
            for fuse in ("none", "full"):
                options = ["--device", device, "--fuse", fuse, "--input", "in.npz", "-o", "out"]
                self.fusec(program, "--run", *options)
                for name, want in wanted.items():
                    got = (self.folder / "out" / f"{name}.npy").read_bytes()[-want.nbytes :]
                    with self.subTest(name, real=real, fuse=fuse):
                        self.assertTrue(got == want.tobytes())

    def test_on_the_cpu(self) -> None:
        self.check("cpu")

    def test_in_the_simulator(self) -> None:
        self.check("sim")

    def test_widths_must_agree(self) -> None:
        program = self.program("input x: bf16[4]\noutput y = bitcast(x, i32)")
        self.refused(1, ["p.ex:2:12", "bf16 has 16 bits and i32 has 32"], program)


main()
