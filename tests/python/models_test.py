"""Small random models against eager PyTorch: a training step, changing sizes, and the report."""

import copy
import io
import pickle
import tempfile
import unittest
from pathlib import Path
from typing import Any

import fusec
from against_eager import AgainstEager
from needs import torch

# isort: split
from fusec.backend import Backend

nn, F = torch.nn, torch.nn.functional
WIDTH, HEADS, WORDS = 16, 2, 32


class Layer(nn.Module):  # type: ignore[name-defined,misc]
    """Attention with rotary positions, and a gated MLP."""

    def __init__(self) -> None:
        super().__init__()
        self.first, self.second = nn.LayerNorm(WIDTH), nn.RMSNorm(WIDTH)
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(WIDTH, WIDTH)

    def forward(self, x: Any) -> Any:
        batch, length, _ = x.shape
        parts = self.qkv(self.first(x)).split(WIDTH, -1)
        q, k, v = (part.view(batch, length, HEADS, -1).transpose(1, 2) for part in parts)
        angle = torch.arange(length)[:, None] * 0.1
        q = q * angle.cos() + torch.cat([-q[..., 4:], q[..., :4]], -1) * angle.sin()
        future = torch.ones(length, length, dtype=torch.bool).triu(1)
        weights = (q @ k.mT / 4).masked_fill(future, -torch.inf).softmax(-1)
        x = x + F.dropout((weights @ v).transpose(1, 2).flatten(2), 0.25, self.training)
        gate, value = self.up(self.second(x)).chunk(2, -1)
        return x + self.down(F.silu(gate) * value)


def language_model(layers: int) -> Any:
    return nn.Sequential(nn.Embedding(WORDS, WIDTH), *(Layer() for _ in range(layers)))


def tokens(*shape: int) -> tuple[Any]:
    return (torch.randint(WORDS, shape),)


class ModelsTest(AgainstEager):
    def test_a_training_step_with_dropout(self) -> None:
        report = self.check(language_model(1), tokens(2, 8))
        self.assertEqual([graph.kind for graph in report.graphs], ["forward", "backward"])
        self.assertEqual(report.coverage, 1)

    def test_sizes_change_and_layers_share_programs(self) -> None:
        with torch.no_grad(), tempfile.TemporaryDirectory() as folder:
            calls = tokens(3, 6), tokens(5, 7), tokens(2, 3)
            model = language_model(2).eval()
            report = self.check(model, *calls, dynamic=True, options={"save": folder})
            saved = list(Path(folder).glob("*.ex"))
            self.assertEqual(Path(folder, "report.txt").read_text(), f"{report}\n")
            for path in saved:
                self.assertTrue(fusec.compile(path).outputs)
        self.assertEqual((len(report.graphs), report.coverage), (1, 1))
        self.assertLess(len(saved), len(report.regions))
        self.assertGreater(report.bytes_saved, 0)
        self.assertIn("addmm: PyTorch has a tuned kernel", str(report))

    def test_batch_norm_in_channels_last(self) -> None:
        model = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(inplace=True))
        images = torch.randn(4, 3, 7, 6).to(memory_format=torch.channels_last)
        for training in True, False:
            report = self.check(model.train(training), (images,), tolerance=1e-4)
            self.assert_left(report, "convolution", "convolution_backward")
            self.assertIn("f32[4, 5, 4, 8]", "".join(region.text for region in report.regions))

    def test_decoding_fuses_its_products_and_compiles_one_layer(self) -> None:
        def decode(x: Any, weights: Any, caches: Any, place: Any) -> Any:
            for (inner, outer), cache in zip(weights, caches, strict=True):
                q = F.linear(F.rms_norm(x, (WIDTH,)), inner).view(1, HEADS, 1, -1)
                cache.index_copy_(2, place, q)
                seen = F.scaled_dot_product_attention(q, cache, cache, mask)
                x = x + F.linear(seen.flatten(1), outer)
            return x

        weights = [[torch.randn(WIDTH, WIDTH) / 4 for _ in range(2)] for _ in range(6)]
        ours = [torch.randn(1, HEADS, 40, WIDTH // HEADS) for _ in weights]
        theirs, backend = copy.deepcopy(ours), Backend()
        x, place, mask = torch.randn(1, WIDTH), torch.tensor([7]), torch.arange(40)[None] <= 7
        found = torch.compile(decode, backend=backend)(x, weights, ours, place)
        expected = decode(x, weights, theirs, place)
        torch.testing.assert_close([found, ours], [expected, theirs], rtol=1e-4, atol=1e-4)
        report = backend.report()
        self.assert_left(report)
        self.assertGreaterEqual(len(report.regions), 6)
        self.assertLessEqual(len({region.name for region in report.regions}), 3)

    def test_a_compiled_model_can_be_copied_and_saved(self) -> None:
        x, own = torch.randn(4, 8), Backend()
        for backend in "fusec", own:
            model = torch.compile(nn.LayerNorm(8), backend=backend)
            expected, file = model(x), io.BytesIO()
            torch.save(model, file)
            file.seek(0)
            for other in copy.deepcopy(model), torch.load(file, weights_only=False):
                torch.testing.assert_close(other(x), expected)
        self.assertEqual(str(pickle.loads(pickle.dumps(own.report()))), str(own.report()))

    def test_the_report_counts_what_runs(self) -> None:
        backend = Backend()
        self.assertEqual(backend.report().coverage, 0)
        self.assertIn("No compiled graph", str(backend.report()))
        f = torch.compile(lambda x: (x @ x).relu().exp(), backend=backend, dynamic=False)
        small, large = torch.randn(80, 80) / 9, torch.randn(100, 100) / 9
        f(small), f(large)
        report = backend.report()
        self.assertEqual((report.bytes_before, report.bytes_saved), (6 * 40000, 2 * 40000))
        self.assertIn("Graph 1, inference, compiled again below", str(report))
        eager, fused = report.graphs[1].predicted_seconds or (0, 0)
        self.assertGreater(eager, fused)

        report = backend.report(lambda: (f(small), f(small)))
        self.assertEqual((report.runs, report.bytes_saved), ([2], 2 * 2 * 25600))
        self.assertRegex(str(report), r"measured: .* in eager mode, .* with fusec")
        self.assertIn("No compiled graph", str(backend.report(small.sum)))

    def test_an_unknown_option_is_refused(self) -> None:
        with self.assertRaisesRegex(Exception, "'sav' is not one of the options"):
            torch.compile(lambda x: x + 1, backend="fusec", options={"sav": "."})(torch.ones(2))


if __name__ == "__main__":
    unittest.main()
