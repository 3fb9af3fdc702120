"""docs/lessons.md says what the lessons' programs say, and their output bears out each claim.

A lesson's test follows its section as docs_test.py follows a page, which checks the quoted output
and the bold figures. It then holds the claims that are made in words to that same output.
"""

import re
from itertools import pairwise
from typing import Any

from docs_test import UPDATING, PageFollower
from harness import ROOT, CommandTest, example, main
from lessons import LESSONS_PAGE, page_of, read_lessons, section_of

LESSONS = {lesson.path.stem: lesson for lesson in read_lessons()}
PREFIXES = {"n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
FIGURE = r"(\d[\d.]*)(?: ([numkMGT]?)(?:B|FLOP|s|(?<=[kMGT]))(?:/s)?|[x%])?(?![\w/])"
CELL = re.compile(rf"\d+ > \d+|{FIGURE}|\S+")


def cells(line: str) -> list[Any]:
    return [float(m[1]) * PREFIXES[m[2] or ""] if m[1] else m[0] for m in CELL.finditer(line)]


def table(output: str, column: str = "kernels") -> dict[Any, dict[str, Any]]:
    """The rows of the sweep's table that has this column, by the swept value."""
    found = re.search(rf"^(\w+  .* {column}\b.*)\n((?:.+\n)+)", output, re.MULTILINE)
    assert found, output
    rows = [cells(line) for line in found[2].splitlines()]
    return {row[0]: dict(zip(found[1].split(), row, strict=True)) for row in rows}


def after(output: str, label: str) -> list[Any]:
    """The cells that follow each use of a label at the start of a line."""
    return [cells(rest) for rest in re.findall(rf"^ *{label}  (.*)", output, re.MULTILINE)]


def ridge(output: str) -> float:
    return float(re.findall(r"ridge at ([\d.]+)", output)[-1])


class PageTest(CommandTest):
    def test_the_page_is_made_of_the_lessons(self) -> None:
        page = LESSONS_PAGE.read_text(encoding="utf-8")
        wanted = page_of(list(LESSONS.values()), page)
        if UPDATING:
            LESSONS_PAGE.write_text(wanted, encoding="utf-8")
        self.assertEqual(page, wanted)

    def test_each_lesson_is_whole_and_has_a_test(self) -> None:
        keys = {"lesson", "title", "question", "choice", "answer", "flags", "text"}
        for number, (name, lesson) in enumerate(LESSONS.items(), 1):
            with self.subTest(name):
                self.assertEqual(lesson["lesson"], str(number))
                self.assertEqual({key for key, _ in lesson.entries} - {"part", "run"}, keys)
                self.assertRegex(lesson.path.read_text(), r"\A(?:(?!#:).*\n)+(?:#: .*\n)+\Z")
                self.assertIn("CPU", " ".join(lesson.values("text")))
                self.assertTrue(hasattr(ClaimsTest, f"test_{name}"))


class ClaimsTest(PageFollower):
    def outputs(self) -> list[str]:
        lesson = LESSONS[self._testMethodName.removeprefix("test_")]
        page = LESSONS_PAGE.read_text(encoding="utf-8")
        outputs = self.follow(LESSONS_PAGE, section_of(lesson, page))
        if any("CUDA kernels, was not found" in output for output in outputs):
            self.skipTest("NVRTC is not installed")
        return outputs

    def near(self, got: float, wanted: float, share: float = 0.01) -> None:
        self.assertAlmostEqual(got, wanted, delta=share * wanted)

    def test_add_and_matmul(self) -> None:
        (output,) = self.outputs()
        add, matmul = after(output, "predicted")
        self.assertGreater(matmul[0], 2 * add[0])
        memory, compute = after(output, "memory"), after(output, "compute")
        self.near(memory[0][2], memory[1][2], 0.1)
        self.near(memory[0][2] / compute[0][2], 12)
        self.assertGreater(compute[1][2] / memory[1][2], ridge(output))
        self.near(add[0], add[2] + memory[0][0])
        self.near(matmul[0], matmul[2] + compute[1][0])
        self.assertEqual(after(output, "bound by"), [["memory"], ["compute"]])

    def test_chain(self) -> None:
        card, laptop = self.outputs()
        rows = table(card)
        for steps, row in rows.items():
            self.near(row["before"], steps * rows[1]["before"])
            self.assertEqual(row["bytes"], rows[1]["bytes"])
            self.assertEqual(row["after"] == rows[1]["after"], row["bound"] == "memory")
        first_slower = next(row for row in rows.values() if row["bound"] != "memory")
        self.assertLess(first_slower["FLOP/B"], ridge(card))
        for row in table(laptop).values():
            self.near(row["after"], 128e6 / 50e9 * max(1, row["FLOP/B"] / ridge(laptop)))

    def test_softmax(self) -> None:
        pointwise, spelled, library = self.outputs()
        self.assertRegex(pointwise, r"make this 1\.\d\dx faster")
        self.assertEqual(len(re.findall(r"(?m)^Kernel \d+: (?:mean|max|sum)$", pointwise)), 3)
        full = self.report(example("lessons/softmax"))
        (kernel,) = full["fused"]["kernels"]
        self.assertEqual(kernel["bytes"], full["floor_bytes"])
        self.assertIn("held in registers", kernel["schedule"])
        self.assertEqual(after(library, "kernels"), [[2, 1]])
        self.assertEqual(*(after(each, "predicted time")[0][1] for each in (spelled, library)))

    def test_weights(self) -> None:
        sweep, nibbles = self.outputs()
        wide, *narrow = table(sweep).values()
        for row in narrow:
            self.near(row["after"] / row["bytes"], wide["after"] / wide["bytes"], 0.02)
            self.assertGreater(row["before"], wide["before"])
        self.near(after(nibbles, "instructions")[0][0], after(nibbles, "memory")[0][0], 0.15)

    def test_tiny(self) -> None:
        apart, fused = map(table, self.outputs())
        self.assertEqual(len({(row["bytes"], row["FLOP/B"]) for row in apart.values()}), 1)
        self.assertGreater(apart[1000]["before"], 200 * apart[1]["before"])
        self.near(apart[1000]["before"] / 1000, 2.2e-6, 0.02)
        smallest = self.report(example("lessons/tiny"))["unfused"]["kernels"][-1]
        self.assertEqual(smallest["working"]["launch"], 1.3e-6)
        self.near(smallest["working"]["memory"], 0.9e-6, 0.05)
        self.near(fused[1000]["bytes"], apart[1000]["bytes"] / 3)
        self.assertEqual(fused[1000]["kernels"], "1000 > 3")

    def test_batch(self) -> None:
        (output,) = self.outputs()
        rows = table(output)
        times = [row["after"] for row in rows.values()]
        self.assertEqual(times, sorted(times))
        for batch, row in rows.items():
            self.assertEqual(row["bound"], "memory" if batch < ridge(output) else "compute")
            if row["bound"] == "memory":
                self.near(row["FLOP/B"], batch, 0.1)
                self.near(row["after"], rows[1]["after"], 0.06)

    def test_block(self) -> None:
        outputs = self.outputs()
        narrow, wide = (after(output, "time outside BLAS calls")[0] for output in outputs)
        self.near(narrow[0], 50, 0.2)
        self.assertLess(narrow[3], 1)
        self.assertLess(wide[0], 0.6 * narrow[0])
        for kernel in self.report(example("lessons/block"), "--fuse=pointwise")["fused"]["kernels"]:
            self.assertEqual(kernel["generated"], "matmul" not in kernel["operators"])
            self.assertTrue(not kernel["generated"] or kernel["bound"] == "memory")

    def test_tokens(self) -> None:
        *sweeps, layer, head = self.outputs()
        wide, narrow = (table(output, "bandwidth") for output in sweeps)
        alone = wide[1]["after"]
        self.near(alone, 50e9 / table(sweeps[0])[1]["bytes"])
        self.near(wide[8]["after"] / alone, 8, 0.05)
        self.near(narrow[1]["after"] / alone, 3, 0.1)
        self.assertLess(narrow[8]["after"], wide[8]["after"])
        self.assertLess(wide[1]["arithmetic"], 20)
        self.assertGreater(min(wide[8]["arithmetic"], narrow[1]["arithmetic"]), 95)
        step = 30 * after(layer, "predicted time")[0][1] + after(head, "predicted time")[0][1]
        self.near(1 / step, 176)
        self.near(1 / step, alone * 19 / 20)
        layers_weights = 576 * (15 * 64 + 9 * 64 + 3 * 1536)
        self.assertEqual(30 * layers_weights + 49152 * 576, 233472 * 576)
        keys_and_values = 2 * 256 * 3 * 64 * 4
        rest = after(layer, "bytes")[0][1] - 2 * layers_weights
        self.assertTrue(rest / 2 < keys_and_values < rest)

    def test_backward(self) -> None:
        sweep, derived = self.outputs()
        stored, again = table(sweep).values()
        self.assertLess(stored["before"], again["before"])
        self.assertEqual([stored["kernels"], again["kernels"]], ["11 > 1", "14 > 1"])
        self.near(again["after"] / stored["after"], 3 / 5, 0.02)
        self.assertEqual(again["bound"], "memory")
        self.assertEqual(set(re.findall(r"saved_\d+", derived)), {"saved_0"})
        graph = self.fusec(example("training/add_norm"), "--backward=x,weight", "--emit=ir").stdout
        self.assertIn("input saved_0 : f32[1024, 1]", graph)

    def test_attention(self) -> None:
        sweep, on_h100 = self.outputs()
        rows = table(sweep)
        for tokens, row in rows.items():
            self.assertEqual([row["kernels"], row["bound"]], ["4 > 1", "compute"])
            self.near(row["bytes"], 4 * 8 * tokens * 64 * 4)
        for short, long in pairwise(rows.values()):
            self.near(long["before"] / short["before"], 4, 0.05)
            self.near(long["after"] / short["after"], 4, 0.05)
        card = self.report(example("lessons/attention"), "--gpu=rtx4090")
        self.assertEqual(card["unfused"]["bytes"] - card["floor_bytes"], 3 * 2 * 8 * 4096**2 * 4)
        self.assertIn("running softmax", card["fused"]["kernels"][0]["schedule"])
        bandwidth, arithmetic, *_ = cells(on_h100[on_h100.index("3.35") :].replace(",", ""))
        self.assertGreater(bandwidth, 3 * card["device"]["bytes_per_second"])
        self.assertLess(arithmetic, card["device"]["flops_per_second"])
        self.assertEqual(on_h100.count("one call to cuBLAS; generating it is predicted"), 2)

    def test_matmul_chain(self) -> None:
        (output,) = self.outputs()
        self.assertEqual(after(output, "kernels"), [[4, 3]])
        self.assertLess(after(output, "predicted time")[0][2], 1.03)

    def test_cache(self) -> None:
        (output,) = self.outputs()
        small, cached, large = table(output).values()
        self.assertEqual([small["kernels"], small["bound"]], ["4 > 1", "launch"])
        self.assertTrue(3 < small["gain"] < cached["gain"] < large["gain"])
        for size, is_cached in (1048576, True), (16777216, False):
            flags = f"-DN={size}", "--fuse=none", "--explain", "--svg=r.svg"
            text = self.fusec(example("lessons/cache"), *flags).stdout
            self.assertEqual("read again from L2" in text, is_cached)
            self.assertEqual(">L2 " in (self.folder / "r.svg").read_text(), is_cached)

    def test_long_rows(self) -> None:
        predicted, simulated = self.outputs()
        short, longer, longest = table(predicted).values()
        self.assertEqual(short["bytes"], longer["bytes"])
        self.near(longer["after"], short["after"], 0.03)
        self.near(longest["bytes"], short["bytes"] * (3 + 1) / (1 + 1))
        self.assertLess(longest["gain"], longer["gain"])
        few, many = table(simulated, "registers").values()
        self.assertGreater(many["registers"], few["registers"])
        self.assertLess(many["occupancy"], few["occupancy"])

    def test_strided(self) -> None:
        predicted, simulated = self.outputs()
        rows, counted = table(predicted), table(simulated, "sectors")
        self.near(rows[8]["after"] / rows[1]["after"], 36 / 8, 0.05)
        self.assertEqual(rows[16]["after"], rows[8]["after"])
        self.assertEqual(counted[8]["asked"], counted[1]["asked"])
        self.near(counted[8]["memory"] / counted[1]["memory"], 36 / 8)
        self.assertEqual([row["sectors"] for row in counted.values()], [100, 100, round(800 / 36)])
        self.near(counted[2]["asked"] / counted[1]["asked"], (8 + 4) / (4 + 4))

    def test_divergent(self) -> None:
        (output,) = self.outputs()
        none, one, every = rows = table(output, "lanes").values()
        self.near(one["issued"], every["issued"], 0.05)
        self.assertGreater(one["issued"], 2 * none["issued"])
        self.assertLess(one["lanes"], min(none["lanes"], every["lanes"]) / 2)
        self.assertTrue(all(a["asked"] < b["asked"] for a, b in pairwise(rows)))
        self.assertEqual(len({row["after"] for row in table(output).values()}), 1)


class WorkingTest(CommandTest):
    """The sums that --explain prints come to the times that it prints."""

    def check_sums(self, *arguments: str) -> None:
        output = self.fusec(*arguments, "--explain").stdout
        workings = re.findall(r"(?ms)^  predicted    (.*?)^  bound by", output)
        self.assertTrue(workings)
        for working in workings:
            total, *lines = re.split(r"\n    (?=[a-z])", working)
            times = {}
            for line in lines:
                name, seconds, *rest = cells(re.sub(r", .*", "", line))
                quotient, *divisors = [each for each in rest if isinstance(each, float)] or [0]
                for divisor in divisors:
                    quotient /= divisor
                self.assertAlmostEqual(quotient, seconds, delta=0.02 * seconds, msg=working)
                times[name] = seconds
            work, memory = max(times.values()), times.pop("memory")
            if "cbrt" in total:
                work = (memory**3 + max(times.values()) ** 3) ** (1 / 3)
            seconds, _, launch, *_ = cells(total)
            launch = launch if "to launch" in total else 0
            self.assertAlmostEqual(launch + work, seconds, delta=0.01 * seconds, msg=working)

    def test_on_a_gpu(self) -> None:
        for lesson in LESSONS.values():
            with self.subTest(lesson.path.name):
                self.check_sums(str(lesson.path), "--gpu", "a100")
        self.check_sums(example("layernorm_backward"), "-DB=64")

    def test_on_a_device_that_has_only_rates(self) -> None:
        laptop = str(ROOT / "examples/lessons/laptop.json")
        self.check_sums(example("lessons/block"), "--gpu", laptop)

    def test_on_the_cpu(self) -> None:
        for size in 64, 65536, 16777216:
            self.check_sums(example("lessons/cache"), f"-DN={size}", "--device=cpu", "--threads=2")


if __name__ == "__main__":
    main()
