"""How long the playground takes to show a change, from the key to the frame that is painted.

python3 tests/playground/benchmark.py [EDITS]
"""

import gzip
import statistics
import sys

from page import SITE, Page, link

# A task that is queued from an animation frame runs once that frame is painted.
STOPWATCH = """window.shown = new Promise(resolve => {
  let start;
  addEventListener("input", event => (start = event.timeStamp), {capture: true, once: true});
  const watcher = new MutationObserver(() => {
    if (byId("results").ariaBusy === "true") return;
    watcher.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
  });
  watcher.observe(byId("results"), {attributeFilter: ["aria-busy"]});
}); 0"""


def time_edits(page: Page, word: str, edits: int) -> list[float]:
    times, old = [], word
    for i in range(edits):
        new = f"{word} * {i + 2}"
        page.run(STOPWATCH)
        page.type_over(old, new, settle=False)
        times.append(page.run("shown"))
        assert page.run(f"isCurrent && views.cuda.includes('{new}')")
        old = new
    return times


def main() -> None:
    edits = int(sys.argv[1]) if len(sys.argv) > 1 else 20
    download = sum(len(gzip.compress(file.read_bytes())) for file in SITE.iterdir())
    print(f"The whole folder is {download / 1e6:.2f} MB compressed.\n")
    print("| Program | View | First edit | Median | Slowest |\n| --- | --- | --- | --- | --- |")
    page = Page()
    try:
        for name, word, view in (
            ("add_layernorm", "+ bias", "roofline"),
            ("add_layernorm", "+ bias", "cuda"),
            ("add_layernorm", "+ bias", "explanation"),
            ("transformer_block", "output y = x", "roofline"),
        ):
            page.reopen(link(file=f"examples/{name}.ex", view=view))
            times = time_edits(page, word, edits)
            figures = (times[0], statistics.median(times), max(times))
            print(f"| `{name}.ex` | {view} |", *(f"{time:.0f} ms |" for time in figures))
    finally:
        page.close()


if __name__ == "__main__":
    main()
