"""The page, as a browser lays it out. With $FUSEC_SCREENSHOTS set, pictures go to that folder."""

import os
import re
from pathlib import Path
from xml.etree import ElementTree

from browser import Browser, find_chromium
from harness import CommandTest, example, main, skip_all

CHROMIUM = find_chromium() or skip_all("Chromium is not installed")

CLASHES = """[...document.querySelectorAll('svg')].flatMap(svg => {
  const frame = svg.getBoundingClientRect();
  const labels = [...svg.querySelectorAll('text')]
    .map(t => [t.textContent, t.getBoundingClientRect()]);
  return labels.flatMap(([name, a], i) => [
    ...(a.left < frame.left - 1 || a.right > frame.right + 1 ? [`${name} is cut off`] : []),
    ...labels.slice(0, i)
      .filter(([, b]) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0.5 &&
                         Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.5)
      .map(([other]) => `${name} overlaps ${other}`)]);
})"""
LONG = """input x: f32[4096, 512]
input w: f32[512, 512]
for i in range(100) {
  a_rather_long_name_for_a_value = layernorm(x) @ w
  x = x + gelu(a_rather_long_name_for_a_value) * 0.5
}
output x"""


class PageTest(CommandTest):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Browser(CHROMIUM)
        cls.addClassCleanup(cls.browser.close)

    def count(self, selector: str) -> int:
        return int(self.browser.evaluate(f"document.querySelectorAll('{selector}').length"))

    def labels(self) -> list[str]:
        script = "[...document.querySelectorAll('svg text')].map(label => label.textContent)"
        return list(self.browser.evaluate(script))

    def inspect(self, *arguments: str) -> None:
        browser, page = self.browser, self.folder / "page.html"
        self.fusec(*arguments, "--html", page.name)
        backgrounds = set()
        for width, scheme in ((375, "dark"), (1100, "light")):
            browser.open(page, width, scheme)
            if folder := os.environ.get("FUSEC_SCREENSHOTS"):
                browser.screenshot(Path(folder, f"{self._testMethodName}-{scheme}.png"))
            self.assertEqual(browser.evaluate(CLASHES), [])
            self.assertLessEqual(browser.evaluate("document.documentElement.scrollWidth"), width)
            self.assertEqual(browser.seen("Log.entryAdded", "Runtime.exceptionThrown"), [])
            fetched = {each["request"]["url"] for each in browser.seen("Network.requestWillBeSent")}
            self.assertEqual(fetched - {"data:,"}, {page.as_uri()})
            backgrounds.add(browser.evaluate("getComputedStyle(document.body).backgroundColor"))
        self.assertEqual(len(backgrounds), 2)

    def test_one_kernel(self) -> None:
        self.inspect(example("add_layernorm"))
        self.assertEqual((self.count(".box.after"), self.count(".marker.measured")), (1, 0))
        self.assertGreater(self.count(".move"), 0)
        text = self.browser.evaluate("document.body.textContent")
        for words in ("FP32 67.0 TFLOP/s", "ridge 20.0", "3.35 TB/s", "__global__", "b200"):
            self.assertIn(words, text)

    def test_transformer_block(self) -> None:
        self.inspect(example("transformer_block"), "-DT=bf16")
        self.assertGreater(self.count(".box.before"), self.count(".box.after"))
        self.assertEqual([label for label in self.labels() if re.search(r"\.\. \d", label)], [])

    def test_a_long_name_is_shown_whole(self) -> None:
        longest = "a_name_that_no_label_has_room_for"
        source = f"""input attention_weights: f32[999]; {longest} = exp(attention_weights)
            output normalised_scores = {longest} + 1"""
        self.inspect(self.program(source))
        self.assertEqual(self.labels().count("attention_weights"), 2)
        self.assertEqual(self.labels().count("normalised_scores"), 2)
        self.assertIn(f"{longest} 4.00 kB", self.browser.evaluate("document.body.textContent"))

    def test_a_very_large_program_is_planned_for_one_gpu(self) -> None:
        chain = "input x: f32[4096, 512]\nfor i in range(21000) { x = tanh(x) }\noutput x"
        self.inspect(self.program(chain))
        text = self.browser.evaluate("document.body.textContent")
        self.assertRegex(text, r"(?s)Planned only for h100.*b200")

    def test_500_operators(self) -> None:
        self.inspect(self.program(LONG))
        self.assertIn("and 475 more", self.browser.evaluate("document.body.textContent"))

    def test_a_measured_sweep(self) -> None:
        self.inspect(example("lessons/chain"), "-DN=100000", "--sweep", "STEPS=1,4,16", "--bench")
        fill = "getComputedStyle(document.querySelector('.marker.after.{} path')).fill".format
        self.assertNotEqual(*(self.browser.evaluate(fill(k)) for k in ("predicted", "measured")))
        self.assertEqual(self.count(".curve"), 2 * 8)

    def test_a_long_sweep_and_the_traffic_alone(self) -> None:
        self.inspect(example("lessons/batch"), "--sweep", "B=1..1024")
        self.assertLessEqual({" 512", " 1024", "B=1024"}, set(self.labels()))
        self.fusec(example("lessons/block"), "--traffic", "alone.svg")
        self.browser.open(self.folder / "alone.svg", 1100, "light")
        self.assertEqual(self.browser.evaluate(CLASHES), [])

    def test_names_and_comments_stay_text(self) -> None:
        attack = "</pre></svg><script>alert(1)</script><img src=x> &amp; \u6f22\u5b57"
        source = self.program(f"input x: f32[99] # {attack}\noutput y = exp(x) + 1", "<i>&'\".ex")
        self.inspect(source, "--svg", "alone.svg")
        self.assertEqual(self.count("script, img, i"), 0)
        self.assertIn(attack, self.browser.evaluate("document.body.textContent"))
        self.assertIn(
            source, "".join(ElementTree.parse(self.folder / "alone.svg").getroot().itertext())
        )


if __name__ == "__main__":
    main()
