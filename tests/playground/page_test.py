"""What a teacher and a student do with the page. With $FUSEC_SCREENSHOTS set, pictures go there."""

import functools
import gzip
import http.server
import json
import os
import re
import shlex
import threading
import time
from pathlib import Path
from xml.etree import ElementTree

from page import NARROW, ROOT, SITE, WIDE, Page, link

from harness import CommandTest, main  # isort: skip
from lessons import read_lessons  # isort: skip

BATCH = "examples/lessons/batch.ex"
TOKENS = "examples/lessons/tokens.ex"
NORM = """input x: f32[4096, 1024]
input w: f32[1024, 1024]
e = exp(x)
t = tanh(e) / sum(e, -1, true)
p = t @ w
output y = sqrt(p)
"""
LOOP = "dim N = 3\ninput x: f32[9]\nfor i in range(N) { x = tanh(x) }\noutput x"


class PageTest(CommandTest):
    page: Page

    @classmethod
    def setUpClass(cls):
        cls.page = Page()
        cls.addClassCleanup(cls.page.close)
        cls.page.reopen(link())

    def setUp(self):
        super().setUp()
        self.page.resize(WIDE)
        self.page.events.clear()
        self.page.follow(file="examples/add_layernorm.ex", test=self.id())

    def tearDown(self):
        self.assertEqual(self.page.complaints(), [])

    def assert_shows(self, *arguments):
        """That the summary has the bytes which the command prints for these arguments."""
        table = self.fusec(*arguments).stdout
        before, after = self.page.texts("#summary .card:nth-child(2) b")
        self.assertRegex(table, rf"\nbytes[a-z ]+ {before} +{after}")

    def test_an_edit_changes_every_view(self):
        def every_view():
            seen = []
            for tab in range(5):
                self.page.click("[role=tab]", tab)
                seen.append(self.page.text("#panel > :not([hidden])"))
            return seen

        before = every_view()
        self.page.type_over("x + bias + residual", "tanh(x + bias + residual)")
        self.assertEqual(self.page.texts("#summary .card:first-child b"), ["4", "1"])
        for old, new in zip(before, every_view(), strict=True):
            self.assertNotIn("tanh", old)
            self.assertIn("tanh", new)
        self.page.click("#tab-cuda")
        self.assertTrue(self.page.run("results.cuda.getValue() === views.cuda"))

    def test_an_error_is_underlined_where_it_is(self):
        page = self.page
        page.type_over("+ residual", "+ residul")
        self.assertEqual(page.texts(".underline-error"), ["residul"])
        self.assertRegex(page.text("#messages"), r"(?s)error: .*residul.*line 9.*residual")
        self.assertEqual(len(page.texts("#results.outdated")), 1)
        page.type_over("residul", "residual")
        self.assertEqual(page.texts(".underline-error, #messages p, .outdated"), [])
        page.type_over("beta)", "beta) +")
        self.assertGreater(page.box(".underline-error")["width"], 0)

    def test_dragging_the_batch_climbs_the_roofline(self):
        page = self.page
        page.follow(file=BATCH, gpu="a100", sweep="B=1..4096")
        slider, places = page.box("[type=range]"), []
        page.mouse("Pressed", slider, 0.01)
        for share in (0.17, 0.34, 0.5, 0.66):
            page.mouse("Moved", slider, share)
            page.until(f"document.querySelector('[type=range]').value == {round(12 * share)}")
            page.settle()
            point = page.box(".marker.after.current")
            places.append((point["x"], -point["y"]))
        page.mouse("Released", slider, 0.66)
        for along in zip(*places, strict=True):
            self.assertEqual(list(along), sorted(set(along)))
        self.assertEqual(page.texts(".override"), ["now B = 256"])
        self.assert_shows(str(ROOT / BATCH), "--gpu=a100", "-DB=256")

        # An edit to the declaration outranks the slider.
        page.type_over("B = 1", "B = 3")
        self.assertEqual(page.texts(".override"), [])
        self.assert_shows(str(ROOT / BATCH), "--gpu=a100", "-DB=3")

    def test_a_link_holds_the_whole_state(self):
        page = self.page
        page.type_over("x + bias", "x * bias")
        page.type_over("BERT", "café \U0001f600 & 100% + #")
        for menu, value in (("#types select", "bf16"), ("#gpu", "t4"), ("#fuse", "pointwise")):
            page.choose(menu, value)
        page.choose("#sweep", "B")
        page.choose(".dim input:last-child", "1000")
        page.click("#tab-explanation")
        source = self.program(page.run("editor.code.getValue()"))
        self.assert_shows(source, "-DT=bf16", "-DB=1000", "--gpu=t4", "--fuse=pointwise")
        everything = """[editor.code.getValue(), byId('results').textContent, views.roofline,
          [...document.querySelectorAll('input, select')].map(each => each.value)]"""
        before = page.run(everything)
        page.click("#share")
        page.reopen(page.run("location.href"))
        self.assertEqual(page.run(everything), before)
        self.assertIn("on t4", page.text("#view"))

    def test_choosing_another_program_loses_no_edit(self):
        self.page.type_over("BERT", "my own")
        self.page.choose("#programs", "examples/swiglu.ex")
        self.assertIn("silu", self.page.text("#editor"))
        self.page.run("history.back()")
        self.page.until("editor.code.getValue().includes('my own')")

    def test_a_bad_link_says_what_is_wrong(self):
        kernel = {"name": "a", "fused": True, "flops": 1e29, "bytes": 1e-300, "seconds": 1}
        endless = json.dumps([{"title": "a", "before": 1, "after": 1, "kernels": [kernel]}])
        for fields, where, words in (
            ({"measured": endless}, "#notice", "not those of a fusec report"),
            ({"file": "examples/gone.ex"}, "#notice", "no example called examples/gone.ex"),
            ({"measured": "[{}]"}, "#notice", "not those of a fusec report"),
            ({"text": "#" * 100001}, "#notice", "at most 100,000 characters"),
            ({"gpu": "h1000"}, "#messages", "unknown GPU 'h1000'"),
            ({"fuse": "all"}, "#messages", "--fuse takes"),
            ({"D": "Q=1"}, "#messages", "no dim, const or type named 'Q'"),
        ):
            self.page.follow(**fields)
            self.assertIn(words, self.page.text(where))
        self.page.click(".chip")
        self.assertEqual(self.page.texts("#messages p"), [])

    def test_pointing_at_a_line_shows_its_kernel_and_its_cuda(self):
        page = self.page
        page.follow(text=NORM)
        for line, kernel, present, absent in (
            (1, 1, "(x + ", "exp_"),
            (3, 1, "exp_f32(", "tanh_"),
            (4, 1, "tanh_f32(", "exp_"),
            (4, 1, "sum_f32_over_", "load_"),
            (5, 2, "cuBLAS", "_f32"),
            (6, 3, "sqrt_f32(", "tanh_"),
        ):
            page.point("#editor .CodeMirror-line", line - 1)
            self.assertEqual(page.text("#trace h3"), f"Line {line} is in kernel {kernel}")
            self.assertIn(present, page.text("#trace"))
            self.assertNotIn(absent, page.text("#trace"))
        page.click("#tab-traffic")
        page.point("#editor .CodeMirror-line", 3)
        self.assertEqual(page.texts(".box.before.lit"), ["tanh", "sum", "div"])
        self.assertEqual(len(page.texts(".box.after.lit")), 1)
        page.click("#tab-cuda")
        page.point("#editor .CodeMirror-line", 2)
        lit = page.text("#cuda div:has(> .lit) pre")
        self.assertIn("exp_f32(", lit)
        self.assertNotIn("tanh_f32(", lit)

    def test_alike_kernels_keep_their_own_lines(self):
        layer = "x = tanh(x) @ w\n"
        self.page.follow(text=f"input x, w: f32[999, 999]\n{layer * 4}output x")
        for line in (3, 4, 5):
            self.page.point("#editor .CodeMirror-line", line - 1)
            self.assertIn("tanh_f32(", self.page.text("#trace"))
            self.assertIn(f"{2 * line - 3}, {2 * line - 2}", self.page.text("#trace h3"))

    def test_each_lesson_asks_first_and_fits_the_screen(self):
        page, lessons = self.page, read_lessons()
        self.assertGreater(len(lessons), 5)
        folder = os.environ.get("FUSEC_SCREENSHOTS")
        for lesson in lessons:
            page.choose("#programs", str(lesson.path.relative_to(ROOT)))
            self.assertEqual(page.text("#question .asked"), plain(lesson["question"]))
            self.assertEqual(page.box("#results")["height"], 0)
            if folder:
                page.photograph(Path(folder, f"{lesson.path.stem}-question.png"))
            page.click(".choice", lesson.values("choice", "answer").index(lesson["answer"]))
            self.assertIn("Right", page.text("#lesson .right"))
            for paragraph in lesson.values("text"):
                self.assertIn(plain(paragraph), page.texts("#lesson p"))
            self.assertEqual(page.texts("#messages p, .outdated"), [])
            self.assertEqual(page.run("editor.code.getScrollInfo().top"), 0)
            for name, size in (("narrow", NARROW), ("wide", WIDE)):
                page.resize(size)
                self.assertGreater(page.box("#summary")["height"], 0)
                self.assertLessEqual(page.run("document.documentElement.scrollWidth"), size[0])
                if folder:
                    page.photograph(Path(folder, f"{lesson.path.stem}-{name}.png"))

    def test_a_lessons_command_keeps_the_readers_place(self):
        page = self.page
        page.follow(file=TOKENS, lesson=TOKENS, chosen="skipped")
        page.click(".run", 2)
        self.assertIn("examples/llm/layer.ex", page.text("#command"))
        self.assertIn("examples/llm/layer.ex", page.text(".run:focus"))
        bottom = page.run("document.activeElement.getBoundingClientRect().bottom")
        self.assertTrue(0 < bottom < WIDE[1], bottom)
        page.click("nav button", 1)
        self.assertIn("Lesson 9", page.text("#question:focus"))

    def test_a_projector_gets_a_large_roofline(self):
        page = self.page
        page.resize((1024, 768))
        page.follow(file=BATCH, sweep="B=1..1024", D="B=512")
        self.assertGreater(page.box(".chart")["width"], 0.9 * page.box("#panel")["width"])
        bottom = page.run("document.querySelector('tr.current').getBoundingClientRect().bottom")
        self.assertLess(bottom, page.box("aside")["bottom"])

    def test_the_keyboard_is_enough(self):
        page = self.page
        page.choose("#programs", BATCH)
        text = page.run("editor.code.getValue()")

        def tab_to(selector):
            for _ in range(40):
                page.press("Tab")
                if page.run(f"document.activeElement.matches({json.dumps(selector)})"):
                    return
            self.fail(f"Tab never reaches {selector}")

        page.run("byId('programs').focus()")
        tab_to("#editor textarea")
        tab_to("[type=range]")
        page.press("End")
        tab_to(".choice")
        page.press("Enter")
        page.settle()
        self.assertIn("Not: ", page.text("#lesson .wrong"))
        self.assertEqual(page.texts(".override"), ["now B = 4096"])
        tab_to("[role=tab]")
        page.press("ArrowRight")
        self.assertEqual(page.text("[aria-selected=true]"), "Traffic")
        page.run("editor.code.focus()")
        while "output" not in page.run("editor.code.getLine(editor.code.getCursor().line)"):
            page.press("ArrowDown")
        self.assertIn("is in kernel 1", page.text("#trace h3"))
        self.assertEqual(page.run("editor.code.getValue()"), text)

    def test_measured_points_are_laid_over_the_predicted(self):
        page, report = self.page, self.folder / "report.json"
        self.assertEqual(page.texts(".marker.measured"), [])
        self.assertIn("Predicted time", page.text("#summary"))
        arguments = (str(ROOT / "examples/bias_gelu.ex"), "-DB=64", "--json")
        report.write_text(self.fusec(*arguments).stdout)
        page.drop(report)
        self.assertIn("it has no measured times", page.text("#notice"))

        report.write_text(self.fusec(*arguments, "--bench", "--device=cpu", "--threads=1").stdout)
        page.drop(report)
        page.click("#share")
        page.reopen(page.run("location.href"))
        self.assertEqual(page.texts(".override"), ["now B = 64"])
        measured = json.loads(report.read_text())
        (kernel,) = measured["fused"]["kernels"]
        tip = page.text(".marker.after.measured")
        rate = re.search(r"FLOP/byte, ([\d.]+) ([kMGT])FLOP/s measured", tip)
        shown = float(rate[1]) * 1000 ** (1 + "kMGT".index(rate[2]))
        self.assertAlmostEqual(shown * kernel["measured_seconds"] / kernel["flops"], 1, delta=0.01)
        self.assertIn("before fusion, measured", page.texts("svg text"))
        self.assertIn("FLOP/s predicted", page.text(".marker.after.predicted"))
        self.assertIn(measured["device"]["hardware"][:9], page.text("#gpu :checked"))
        self.assertNotIn("not the program", page.text(".measured-note"))
        page.type_over("gelu", "relu")
        page.choose(".dim input:last-child", "65")
        self.assertIn("not the program or the size", page.text(".measured-note"))

    def test_files_are_opened_or_refused(self):
        for name, content, where, words in (
            ("my prog.ex", NORM.replace("\n", "\r\n").encode("utf-16"), "#editor", "sqrt(p)"),
            ("cut.json", b'{"schema": 1, "pro', "#notice", "cut.json cannot be opened"),
            ("other.json", b"[1]", "#notice", "not a report from fusec"),
            ("a.png", b"\x89PNG\0\0", "#notice", "not a text file"),
            ("long.ex", b"x = 1\n" * 20000, "#notice", "at most 100,000 characters"),
            (
                "mine.json",
                b'{"name": "mine", "bytes_per_second": 5e10, "flops_per_second": 1e11}',
                "#view",
                "50.0 GB/s",
            ),
        ):
            (self.folder / name).write_bytes(content)
            self.page.drop(self.folder / name)
            self.assertIn(words, self.page.text(where))
            self.assertEqual(self.page.run("editor.code.getValue()"), NORM)

    def test_what_is_saved_is_what_the_command_writes(self):
        saved = self.folder / "saved"
        self.page.call("Page.setDownloadBehavior", behavior="allow", downloadPath=str(saved))
        self.page.follow(file="p.ex", text=NORM)
        self.program(NORM)
        self.fusec("p.ex", "--svg", "p-roofline.svg", "--traffic", "p-traffic.svg")
        self.fusec("p.ex", "--emit", "cuda", "-o", "p.cu")
        self.program(self.fusec("p.ex", "--json").stdout, "p.json")
        for i, name in enumerate(("p.ex", "p.cu", "p-roofline.svg", "p-traffic.svg", "p.json")):
            self.page.click("#save summary")
            self.page.click("#saves button", i)
            deadline = time.monotonic() + 60
            while not (saved / name).exists() and time.monotonic() < deadline:
                time.sleep(0.02)
            self.assertEqual((saved / name).read_text(), (self.folder / name).read_text())

    def test_a_programs_text_stays_text(self):
        markup = "</pre></svg><img src=x><script>alert(1)</script> &amp; 漢"
        page = self.page
        page.follow(file="<i>&'\".ex", text=f"input x: f32[99]\noutput y = exp(x) + 1 # {markup}")
        for tab in range(5):
            page.click("[role=tab]", tab)
            self.assertEqual(page.texts("main img, main script, i"), [])
        self.assertIn("<i>&'\".ex", page.text("#view"))
        svg = ElementTree.fromstring(page.run("views.rooflineFile"))
        self.assertIn("<i>&'\".ex", "".join(svg.itertext()))
        page.follow(gpu=markup)
        self.assertIn(markup, page.text("#messages"))
        self.assertEqual(page.texts("main img, main script"), [])

    def test_the_command_at_the_foot_can_be_pasted(self):
        name = "-o it's; $(mine).ex"
        self.page.follow(file=name, text=NORM, D="N=1 `2`")
        words = shlex.split(self.page.text("#command"))
        self.assertEqual(words, ["fusec", f"./{name}", "-D", "N=1 `2`"])

    def test_a_huge_program_is_stopped_or_refused(self):
        page, text = self.page, self.page.run("editor.code.getValue()")
        page.type_over("BERT", "x" * 100001, settle=False)
        page.until("byId('notice').textContent.includes('That was left out')")
        self.assertEqual(page.run("editor.code.getValue()"), text)

        # Far too much to finish before it is stopped.
        endless = link(text=LOOP, sweep="N=" + ",".join(["900000"] * 64))
        page.run(f"location = {json.dumps(endless)}; 0")
        page.until("!byId('busy').hidden")
        page.click("#stop")
        self.assertIn("Stopped", page.text("#messages"))
        page.choose("#sweep", "")
        page.type_over("3", "10001")
        self.assertIn("10001 operators, and the playground takes 10000", page.text("#messages"))
        page.type_over("10001", "3")
        self.assertEqual(page.texts("#summary .card:first-child b"), ["3", "1"])

        # The deepest nesting that the language allows fits a worker's stack.
        page.type_over("tanh(x)", "tanh(" * 250 + "x" + ")" * 250)
        self.assertEqual(page.texts("#messages p"), [])

    def test_it_is_small_and_works_from_a_web_host(self):
        files = list(SITE.iterdir())
        self.assertLess(sum(len(gzip.compress(file.read_bytes())) for file in files), 3e6)
        handler = functools.partial(QuietHandler, directory=str(SITE.parent))
        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            try:
                folder = f"http://127.0.0.1:{server.server_port}/{SITE.name}/"
                self.page.reopen(folder)
            finally:
                server.shutdown()
        self.assertEqual(self.page.texts("#summary .card:first-child b"), ["3", "1"])
        fetched = [each["request"]["url"] for each in self.page.seen("Network.requestWillBeSent")]
        self.assertEqual([url for url in fetched if folder[:-6] not in url and "//" in url], [])
        self.page.reopen(link())


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


def plain(markdown):
    """Its text, as a browser shows it."""
    parts = markdown.replace("\n", " ").split("`")
    return "".join(part if i % 2 else part.replace("*", "") for i, part in enumerate(parts))


if __name__ == "__main__":
    main()
