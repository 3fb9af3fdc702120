"""What the pictures that stand alone show, and that a renderer other than a browser draws them."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

from harness import CommandTest, example, main

BATCHES = [example("lessons/batch"), "--gpu", "a100", "--sweep", "B=1..1024"]


class PictureTest(CommandTest):
    def draw(self, option: str, *arguments: str) -> ElementTree.Element:
        self.fusec(*arguments, option, "p.svg")
        return ElementTree.parse(self.folder / "p.svg").getroot()

    def labels(self, picture: ElementTree.Element, kind: str = "") -> dict[str, tuple[float, ...]]:
        return {
            each.text or "": (float(each.attrib["x"]), float(each.attrib["y"]))
            for each in picture.findall(".//{*}text")
            if kind in each.attrib["class"]
        }

    def lines(self, picture: ElementTree.Element, kind: str) -> list[list[float]]:
        paths = picture.findall(f".//{{*}}path[@class='{kind}']")
        return [[float(n) for n in re.findall(r"-?[\d.]+", path.attrib["d"])] for path in paths]

    def test_rsvg_draws_them_in_colour(self) -> None:
        if not shutil.which("rsvg-convert"):
            self.skipTest("rsvg-convert is not installed")
        norm = [example("add_layernorm")]
        for option, arguments in ("--svg", norm), ("--svg", BATCHES), ("--traffic", norm):
            self.draw(option, *arguments)
            drawn = subprocess.check_output(["rsvg-convert", "-f", "svg", self.folder / "p.svg"])
            colours = [
                "".join(f"{round(float(share) * 2.55):02x}" for share in colour.split(b"%")[:3])
                for colour in re.findall(rb"rgb\(([^)]*)\)", drawn.replace(b",", b""))
            ]
            self.assertEqual(colours[0], "ffffff")
            self.assertLessEqual({"1b1f24", "b45309", "0b62c4"}, set(colours))
            self.assertNotIn("000000", colours)

    def test_a_sweep_climbs_to_the_ridge_and_then_follows_the_roof(self) -> None:
        picture = self.draw("--svg", *BATCHES)
        ((ridge_x, ridge_y, _, _),) = self.lines(picture, "ridge")
        path = self.lines(picture, "curve after predicted")
        self.assertEqual(len(path), 10)
        for batch, (x, y, next_x, next_y) in zip((2**i for i in range(1, 11)), path, strict=True):
            self.assertTrue(next_x > x and ridge_y <= next_y <= y)
            self.assertEqual((next_x > ridge_x, next_y < ridge_y + 3), (batch > 153,) * 2)
        labels = self.labels(picture)
        self.assertLessEqual({"B=1", "64", "B=1024", "ridge 153"}, set(labels))
        self.assertTrue(labels["memory-bound"][0] < ridge_x < labels["compute-bound"][0])

    def test_each_roof_is_labelled_on_its_line(self) -> None:
        for dtype, names in ("f32", ["FP32"]), ("bf16", ["tensor", "FP32"]):
            picture = self.draw("--svg", example("transformer_block"), f"-DT={dtype}")
            roofs = [y for _, y, _, end in self.lines(picture, "roof") if y == end]
            labels = {k.split()[0]: y for k, (_, y) in self.labels(picture, "haloed").items()}
            self.assertEqual(list(labels), names)
            for roof, label in zip(roofs, labels.values(), strict=True):
                self.assertTrue(5 < abs(roof - label) < 15)
            self.assertGreaterEqual(len(self.labels(picture, "before")), 3)

    def test_a_cache_has_a_slope_if_it_holds_the_data(self) -> None:
        for device in "--gpu=h100", "--device=cpu":
            for size, fits in (16384, True), (1 << 30, False):
                picture = self.draw("--svg", example("lessons/cache"), f"-DN={size}", device)
                self.assertEqual(bool(self.lines(picture, "cache")), fits)
                named = any(re.match("L2 |last cache ", label) for label in self.labels(picture))
                self.assertEqual(named, fits)

    def test_an_unchanged_kernel_shows_both_markers(self) -> None:
        picture = self.draw("--svg", self.program("input x: f32[9999999]\noutput y = x + 1"))
        *_, before, after = picture.findall(".//{*}g[@class]")
        circle, diamond = before[1].attrib, after[1].attrib["d"]
        x, top, radius = map(float, re.findall(r"[\d.]+", diamond)[:3])
        self.assertEqual((float(circle["cx"]), float(circle["cy"])), (x, top + radius))
        self.assertGreater(float(circle["r"]), radius + 2)

    def test_a_sweep_with_no_points(self) -> None:
        source = self.program("dim N = 0\ninput x: f32[N]\noutput y = flip(x, 0)")
        self.draw("--svg", source, "--sweep", "N=0,8")
        self.assertNotRegex((self.folder / "p.svg").read_text(), r"\b(nan|inf)\b")

    def test_the_traffic_of_both_plans(self) -> None:
        picture = self.draw("--traffic", example("add_layernorm"))
        boxes = [each.attrib["class"] for each in picture.findall(".//{*}rect")[1:]]
        self.assertEqual(boxes, ["box before"] * 3 + ["box after"])
        titles = {"Before: 3 kernels, 705 MB", "After: 1 kernel, 302 MB", "1: add x2, layernorm"}
        self.assertLessEqual(titles, set(self.labels(picture)))

    def test_what_cannot_be_drawn_is_refused(self) -> None:
        source = self.program("dim N = 4\ninput x: f32[N]\noutput y = -x")
        self.refused(2, ["--traffic", "sweep"], source, "--sweep", "N=1,2", "--traffic", "t.svg")
        self.refused(2, ["overwrite the program"], source, "--traffic", source)
        self.refused(2, ["a file of their own"], source, "--traffic", "t.svg", "--svg", "t.svg")
        self.assertFalse((self.folder / "t.svg").exists())


if __name__ == "__main__":
    main()
