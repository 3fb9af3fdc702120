"""--run takes tensors as NumPy saves them, and NumPy reads its results."""

import json
import os
import pickle
import struct
import subprocess
import zipfile
from typing import Any

from harness import FUSEC, CommandTest, main, skip_all

try:
    import numpy as np
except ImportError:
    skip_all("NumPy is not installed")

CUBE = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


class TensorsTest(CommandTest):
    def identity(self, declared: str) -> list[str]:
        return [self.program(f"input x: {declared}\noutput y = x"), "--run", "--device", "cpu"]

    def through(self, declared: str, *inputs: str) -> Any:
        given = [f"--input={each}" for each in inputs or ["x=x.npy"]]
        self.notes = self.fusec(*self.identity(declared), *given, "-o", "y.npy").stderr
        return np.load(self.folder / "y.npy")

    def assert_same(self, got: Any, wanted: Any) -> None:
        self.assertEqual((got.dtype, got.shape), (wanted.dtype, wanted.shape))
        self.assertEqual(got.tobytes(), wanted.tobytes())

    def save_safetensors(self, name: str, tensors: dict[str, Any]) -> None:
        header: dict[str, Any] = {"__metadata__": {"format": "pt"}}
        data = b""
        for key, array in tensors.items():
            code = f"{array.dtype.kind.upper()}{8 * array.itemsize}"
            offsets = [len(data), len(data) + array.nbytes]
            header[key] = {"dtype": code, "shape": array.shape, "data_offsets": offsets}
            data += array.tobytes()
        text = json.dumps(header).encode()
        (self.folder / name).write_bytes(struct.pack("<Q", len(text)) + text + data)

    def test_each_version_order_and_endianness(self) -> None:
        for version in (1, 2, 3):
            for array in (CUBE, np.asfortranarray(CUBE), np.asfortranarray(CUBE.astype(">f4"))):
                with (self.folder / "x.npy").open("wb") as file:
                    np.lib.format.write_array(file, array, version=(version, 0))
                self.assert_same(self.through("f32[2, 3, 4]"), CUBE)

    def test_each_dtype(self) -> None:
        names = {"bool": "?", "i8": "i1", "u8": "u1", "i32": "i4", "i64": "i8", "f16": "f2"}
        for dtype, code in {**names, "f64": "f8", "i16": "i2"}.items():
            np.save(self.folder / "x.npy", CUBE.astype(code))
            self.assert_same(self.through(f"{dtype}[2, 3, 4]"), CUBE.astype(code))

    def test_rank_0_and_empty(self) -> None:
        for declared, array in (
            ("f32", np.array(2.5, "f4")),
            ("i32[0, 3]", np.zeros((0, 3), "i4")),
        ):
            np.save(self.folder / "x.npy", array)
            self.assert_same(self.through(declared), array)

    def test_bf16_as_ml_dtypes_saves_it(self) -> None:
        halves = (CUBE.view("u4") >> 16).astype("u2").view("V2")
        np.save(self.folder / "x.npy", halves)
        self.assert_same(self.through("bf16[2, 3, 4]"), halves)
        self.assertIn("ml_dtypes", self.notes)

    def test_a_guess_between_the_8_bit_floats_is_noted(self) -> None:
        np.save(self.folder / "x.npy", np.zeros(2, "V1"))
        self.through("f8e5m2[2]")
        self.assertIn("taking it for f8e5m2", self.notes)

    def test_wide_arrays_are_converted_with_a_note(self) -> None:
        wide = np.asfortranarray(np.random.default_rng(0).normal(size=(300, 301)))
        np.save(self.folder / "x.npy", wide)
        self.assert_same(self.through("f32[300, 301]"), wide.astype("f4"))
        self.assertIn("note: converting x.npy from f64 to f32", self.notes)
        np.save(self.folder / "x.npy", np.array([-128, 127]))
        self.assert_same(self.through("i8[2]"), np.array([-128, 127], "i1"))
        self.refused(1, ["x.npy", "-128", "u8"], *self.identity("u8[2]"), "--input", "x=x.npy")

    def test_any_other_mismatch_names_both_types(self) -> None:
        np.save(self.folder / "x.npy", CUBE)
        for declared in ("f16[2, 3, 4]", "i32[2, 3, 4]", "f64[2, 3, 5]", "f32[2, 3, 5]", "f32[24]"):
            words = ["x.npy", "'x'", declared, "f32[2, 3, 4]"]
            self.refused(1, words, *self.identity(declared), "--input", "x=x.npy")

    def test_narrow_arrays_are_widened_with_a_note(self) -> None:
        for code, dtype, wide in (("u2", "i64", "i8"), (">i2", "f32", "f4"), (">u4", "f64", "f8")):
            limits = np.iinfo(code)
            array = np.random.default_rng(0).integers(limits.min, limits.max, (300, 301))
            np.save(self.folder / "x.npy", np.asfortranarray(array.astype(code)))
            self.assert_same(self.through(f"{dtype}[300, 301]"), array.astype(wide))
            self.assertIn(f"from {limits.kind}{limits.bits} to {dtype}", self.notes)
        np.save(self.folder / "x.npy", (CUBE.view("u4") >> 16).astype("u2").view("V2"))
        self.assert_same(self.through("f32[2, 3, 4]"), CUBE)

    def test_a_conversion_that_could_lose_a_value_says_what_to_do(self) -> None:
        for code, declared, words in (
            ("u4", "i32[2]", ["u32[2]", "declare the input as i64"]),
            ("u8", "i64[2]", ["u64[2]", "save the tensor as i64"]),
            ("V1", "f32[2]", ["which 8-bit float"]),
        ):
            np.savez(self.folder / "all.npz", x=np.zeros(2, code))
            run = [*self.identity(declared), "--input", "all.npz"]
            self.refused(1, ["all.npz:x", declared, *words], *run)

    def test_a_sharded_checkpoint_needs_only_the_shards_that_are_used(self) -> None:
        (self.folder / "model").mkdir()
        self.save_safetensors("model/1.safetensors", {"x": CUBE})
        self.save_safetensors("blob", {"h.0.weight": -CUBE.astype("f2")})
        (self.folder / "model/2.safetensors").symlink_to("../blob")
        places = {"x": "1.safetensors", "h.0.weight": "2.safetensors", "head": "3.safetensors"}
        index = "model/model.safetensors.index.json"
        (self.folder / index).write_text(json.dumps({"weight_map": places}, indent=2))
        for path in (index, "model", "model/"):
            self.assert_same(self.through("f32[2, 3, 4]", path), CUBE)
            self.assert_same(self.through("f32[2, 3, 4]", f"x={path}:h.0.weight"), -CUBE)
        run = [*self.identity("f32"), "--input"]
        self.refused(1, ["model/3.safetensors", "'head'", "download"], *run, "x=model:head")
        self.refused(1, ["no tensor named 'tail'", "h.0.weight"], *run, "x=model:tail")
        (self.folder / "model/1.safetensors").unlink()
        self.assert_same(self.through("f32[2, 3, 4]", "model", "x=model:h.0.weight"), -CUBE)

    def test_a_git_lfs_pointer_is_named(self) -> None:
        pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
        (self.folder / "model.safetensors").write_text(pointer)
        words = ["model.safetensors is a Git LFS pointer", "git lfs pull"]
        for path in ("model.safetensors", "."):
            self.refused(1, words, *self.identity("f32"), "--input", path)

    def test_npz(self) -> None:
        for save in (np.savez, np.savez_compressed):
            save(self.folder / "all.npz", w=-CUBE, x=CUBE, extra=np.zeros(2, complex))
            self.assert_same(self.through("f32[2, 3, 4]", "all.npz"), CUBE)
            self.assert_same(self.through("f32[2, 3, 4]", "x=all.npz:w"), -CUBE)

    def test_a_damaged_npz_is_refused(self) -> None:
        np.savez(self.folder / "x.npz", x=CUBE)
        whole = (self.folder / "x.npz").read_bytes()
        for damaged in (whole[:-30], whole.replace(CUBE.tobytes(), (-CUBE).tobytes())):
            (self.folder / "x.npz").write_bytes(damaged)
            self.refused(1, ["x.npz"], *self.identity("f32[2, 3, 4]"), "--input", "x.npz")

    def test_safetensors_by_name_and_by_dotted_name(self) -> None:
        tensors = {"x": CUBE, "h.0.ln_1.weight": -CUBE, "extra": np.zeros(3, "u4")}
        self.save_safetensors("a:b=c.safetensors", tensors)
        self.assert_same(self.through("f32[2, 3, 4]", "a:b=c.safetensors"), CUBE)
        chosen = "x=a:b=c.safetensors:h.0.ln_1.weight"
        self.assert_same(self.through("f32[2, 3, 4]", chosen, "a:b=c.safetensors"), -CUBE)
        words = ["no tensor named 'h.1'", "h.0.ln_1.weight"]
        self.refused(1, words, *self.identity("f32"), "--input", "x=a:b=c.safetensors:h.1")

    def test_a_file_that_binds_nothing_says_how_to_choose(self) -> None:
        np.savez(self.folder / "x.npz", CUBE)
        np.save(self.folder / "x.npy", CUBE)
        run = self.identity("f32[2, 3, 4]")
        self.refused(1, ["arr_0", "--input NAME=x.npz:TENSOR"], *run, "--input", "x.npz")
        self.refused(2, ["write --input x=x.npy"], *run, "--input", "x.npy")
        self.assert_same(self.through("f32[2, 3, 4]", "x=x.npz"), CUBE)

    def test_an_infinite_f8e5m2_survives_a_move_but_not_a_cast(self) -> None:
        header = b'{"x": {"dtype": "F8_E5M2", "shape": [2], "data_offsets": [0, 2]}}'
        file = self.folder / "x.safetensors"
        file.write_bytes(struct.pack("<Q", len(header)) + header + b"\x7c\xfc")
        for result, wanted in [("concat([x, x])", b"\x7c\xfc"), ("f8e5m2(-f32(x))", b"\xfb\x7b")]:
            program = self.program(f"input x: f8e5m2[2]\noutput y = {result}")
            self.fusec(
                program, "--run", "--device=cpu", "--input", file.name, "-o", "y.safetensors"
            )
            self.assertEqual((self.folder / "y.safetensors").read_bytes()[-2:], wanted)

    def test_pickles_are_never_loaded(self) -> None:
        np.save(self.folder / "objects.npy", np.array([{}], object))
        (self.folder / "plain.pkl").write_bytes(pickle.dumps([1.0] * 9))
        with zipfile.ZipFile(self.folder / "model.pt", "w") as archive:
            archive.writestr("model/data.pkl", pickle.dumps({}))
        for name in ("objects.npy", "plain.pkl", "model.pt"):
            self.refused(1, [name, "pickled"], *self.identity("f32[1]"), "--input", f"x={name}")

    def test_numbers(self) -> None:
        self.assertEqual(self.through("i64", "x=9007199254740993"), 9007199254740993)
        self.assertEqual(self.through("f32", "x=-1e-3"), np.float32(-1e-3))
        self.assertEqual(self.through("bool", "x=true"), True)
        for declared, number in (("i32", "1.5"), ("u8", "256"), ("bool", "2"), ("f32[2]", "1")):
            self.refused(1, [declared, number], *self.identity(declared), "--input", f"x={number}")
        for typed in ("0,5", "1_000", "\u22121e-3"):
            self.refused(1, [typed, "-0.5"], *self.identity("f32"), "--input", f"x={typed}")

    def test_dims_come_from_the_data(self) -> None:
        source = "dim A = 9\ndynamic dim B = 9\ninput x: f32[A, B, 4]\ninput unused: f32[3]\n"
        run = [self.program(source + "output s = sum(x) / B"), "--run", "--input", "x=x.npy"]
        np.save(self.folder / "x.npy", CUBE)
        self.assertEqual(self.fusec(*run).stdout, "s: f32 = 92\n")
        self.refused(1, ["A", "x.npy"], *run, "-DA=3")

    def test_leading_axes_and_multiples_come_from_the_data(self) -> None:
        source = "dim D = 9\ninput x: f32[..., 2 * D]\noutput y = x[..., :D] - x[..., D:]"
        run = [self.program(source), "--run", "--input", "x=x.npy", "-o", "y.npy"]
        np.save(self.folder / "x.npy", CUBE)
        self.fusec(*run)
        np.testing.assert_array_equal(np.load(self.folder / "y.npy"), CUBE[..., :2] - CUBE[..., 2:])
        self.refused(1, ["'x' is f32[2, 3, 6]", "x.npy"], *run, "-DD=3")

    def test_a_pipe(self) -> None:
        np.save(self.folder / "x.npy", CUBE)
        command = [str(FUSEC), *self.identity("f32[2, 3, 4]"), "--input=x=/dev/stdin", "-oy.npy"]
        subprocess.run(
            command, input=(self.folder / "x.npy").read_bytes(), cwd=self.folder, check=True
        )
        self.assert_same(np.load(self.folder / "y.npy"), CUBE)

    def test_an_output_may_replace_its_input_but_a_failed_run_may_not(self) -> None:
        source = "input x: i64[2]\noutput y = take(iota(4), x) + 2"
        run = [self.program(source), "--run", "--input", "x=x.npy", "-o", "x.npy"]
        np.save(self.folder / "x.npy", np.array([1, 2]))
        self.fusec(*run)
        self.refused(1, ["p.ex:2:", "index"], *run)
        self.assert_same(np.load(self.folder / "x.npy"), np.array([3, 4]))
        self.assertEqual(sorted(os.listdir(self.folder)), ["p.ex", "x.npy"])

    def test_several_outputs_go_to_a_directory(self) -> None:
        run = [self.program("output a = iota(3)\noutput b = iota(2) > 0"), "--run", "-o"]
        self.refused(2, ["2 outputs"], *run, "both.npy")
        self.fusec(*run, "new/results")
        self.assert_same(np.load(self.folder / "new/results/a.npy"), np.arange(3))
        self.assert_same(np.load(self.folder / "new/results/b.npy"), np.array([False, True]))

    def test_a_converted_input_is_never_held_twice(self) -> None:
        elements = 30_000_000
        np.lib.format.open_memmap(self.folder / "x.npy", "w+", "f8", (elements,)).flush()
        source = self.program(f"input x: f32[{elements}]\noutput s = sum(x)")
        command = [str(FUSEC), source, "--run", "--device=cpu", "--input=x=x.npy", "-os.npy"]
        peaks = []
        for _ in ("compiling", "cached"):
            with subprocess.Popen(command, cwd=self.folder) as process:
                peaks.append(os.wait4(process.pid, 0)[2].ru_maxrss * 1024)
        self.assertEqual(np.load(self.folder / "s.npy"), 0)
        self.assertLess(peaks[-1], 4 * elements + 64e6)


if __name__ == "__main__":
    main()
