"""The report's figures, in each of its forms, with and without running."""

import csv
import io
import os

from harness import ROOT, CommandTest, example, main

SMALL = [example("add_layernorm"), "-DB=64", "-DD=256"]
MATMUL = """dim M = 1024; dim K = 1024; dim N = 1024; type T = f32
input a: T[M, K]; input b: T[K, N]; output c = a @ b"""


class ModelTest(CommandTest):
    def test_the_worked_examples(self) -> None:
        add = self.program("input a, b: f32[1000000]\noutput c = a + b", "add.ex")
        matmul = self.program(MATMUL)
        for arguments, flops, floor, bounds in (
            (add, 1_000_000, 12_000_000, ["memory", "launch"]),
            (matmul, 2_147_483_648, 12_582_912, ["compute"]),
            (f"{matmul} -DT=bf16 -DM=4096 -DK=4096 -DN=4096", 2**37, 100_663_296, ["compute"]),
            (f"{matmul} -DT=f16 -DM=1 -DK=4096 -DN=4096", 33_554_432, 33_570_816, ["memory"]),
        ):
            report = self.report(*arguments.split())
            self.assertEqual((report["fused"]["flops"], report["floor_bytes"]), (flops, floor))
            self.assertAlmostEqual(report["fused"]["intensity"] * floor / flops, 1, delta=0.05)
            self.assertIn(report["fused"]["kernels"][0]["bound"], bounds)

    def test_the_schema(self) -> None:
        report = self.report(example("add_layernorm"))
        self.assertEqual(report["schema"], 1)
        device = {"name": "h100", "kind": "model", "bytes_per_second": 3.35e12}
        self.assertEqual({key: report["device"][key] for key in device}, device)
        before, after = report["unfused"], report["fused"]
        self.assertEqual(before["flops"], after["flops"])
        self.assertEqual(after["bytes"], report["floor_bytes"])
        self.assertEqual([after["measured_seconds"], after["samples"]], [None, 0])
        for key in ("bytes", "flops", "predicted_seconds"):
            self.assertAlmostEqual(sum(kernel[key] for kernel in before["kernels"]), before[key])
        (kernel,) = after["kernels"]
        self.assertEqual(kernel["operators"], [k["operators"][0] for k in before["kernels"]])
        self.assertEqual(kernel["lines"], sorted({k["lines"][0] for k in before["kernels"]}))
        self.assertEqual(kernel["flops_per_second"], report["device"]["flops_per_second"])

    def test_every_example_fits_80_columns_and_ends_in_a_sentence(self) -> None:
        for path in sorted((ROOT / "examples").rglob("*.ex")):
            with self.subTest(path.name):
                table = self.fusec(str(path)).stdout
                self.assertRegex(table, r"\n\nFusion [^\n]*(\n[^\n]+)*\.\n$")
                self.assertNotIn("measured", table)
                explanation = self.fusec(str(path), "--explain").stdout
                self.assertLessEqual(max(map(len, (table + explanation).splitlines())), 80)

    def test_a_program_with_no_work(self) -> None:
        source = self.program("input x: f32[0, 4]\noutput y = exp(x) + 1")
        self.assertEqual(self.report(source)["fused"]["intensity"], 0)
        self.fusec(source, "--explain", "--check", "--bench", "--html", "p.html")
        self.assertNotRegex((self.folder / "p.html").read_text().split("<pre")[0], r"\b(nan|inf)\b")

    def test_a_sweep_in_each_form(self) -> None:
        sweep = [self.program(MATMUL), "-DT=f16", "-DM=3", "--sweep", "M=1..6,64"]
        reports = self.report(*sweep)
        values = [1, 2, 4, 6, 64]
        self.assertEqual([r["defines"] for r in reports], [{"T": "f16", "M": m} for m in values])
        self.assertEqual(reports[-1], self.report("p.ex", "-DT=f16", "-DM=64"))
        rows = list(csv.DictReader(io.StringIO(self.fusec(*sweep, "--csv").stdout)))
        self.assertEqual([int(row["fused_flops"]) for row in rows], [m << 21 for m in values])
        self.assertRegex(self.fusec(*sweep).stdout, r"\n64 +1 > 1 ")
        self.refused(2, ["T=f7"], "p.ex", "--sweep", "T=f32,f7")

    def test_a_suggested_gain_is_what_following_it_gives(self) -> None:
        start = [example("dropout_layernorm"), "--fuse", "pointwise"]
        report = self.report(*start, "--explain")
        self.assertTrue(report["explanation"]["boundaries"])
        followed = {}
        for suggestion in report["explanation"]["suggestions"]:
            flags = suggestion["change"].split(": ")[1]
            seconds = self.report(*start, *flags.split())["fused"]["predicted_seconds"]
            followed[flags] = report["fused"]["predicted_seconds"] / seconds
            self.assertAlmostEqual(suggestion["predicted_gain"], followed[flags])
        self.assertLessEqual({"--fuse full", "-D T=bf16"}, set(followed))

    def explanation(self, *arguments: str) -> str:
        return " ".join(self.fusec(*arguments, "--explain").stdout.split())

    def test_partial_results_are_a_boundary(self) -> None:
        text = self.explanation(example("layernorm_backward"))
        self.assertNotIn("no boundary", text)
        self.assertRegex(text, r"memory the partial results of kernel 1 \([\d.]+ .B\) why:")
        self.assertIn("Kernel 2: continues the operators of kernel 1", text)
        self.assertIn("no boundary", self.explanation(self.program("output y = iota(9) + 1")))

    def test_values_that_read_alike_are_counted(self) -> None:
        chain = self.explanation(example("lessons/tiny"))
        self.assertRegex(chain, r"never stores \d+ values named total;")
        self.assertRegex(chain, r"memory total \(line 8, [^)]*\), \d+ times why:")
        pair = self.program("input x, w: f32[512, 512]\nh = x @ w\noutput y = exp(h) @ sin(h)")
        text = self.explanation(pair)
        self.assertIn("reads 2 results of kernel 2", text)

    def test_operators_that_do_not_fit_are_counted_in_words(self) -> None:
        self.assertRegex(self.fusec(example("layernorm_backward")).stdout, r"1 \d+ others, \w+")

    def test_why_a_product_is_the_librarys(self) -> None:
        source = self.program(MATMUL.replace("a @ b", "exp(a @ b)"))
        for flags, reason in {
            "-DM=1024": "too large to be generated",
            "-DM=4096 -DN=4096 -DK=64 -DT=bf16": "the library's is predicted to be quicker",
            "-DM=4 --fuse=pointwise": "below --fuse full",
        }.items():
            explanation = self.report(source, *flags.split(), "--explain")["explanation"]
            (boundary,) = explanation["boundaries"]
            self.assertIn(reason, boundary["reason"])

    def test_comments_after_the_program_are_not_listed(self) -> None:
        text = self.explanation(self.program("# first\noutput y = iota(9) # beside\n\n  # last\n"))
        self.assertRegex(text, "# first 2 .* # beside Kernel 1")

    def test_items_a_second(self) -> None:
        flags = [self.program(MATMUL), "-DM=48", "--rate", "M"]
        report = self.report(*flags)
        rate = report["rate"].pop("predicted")
        self.assertEqual(report["rate"], {"dim": "M", "count": 48, "measured": None})
        self.assertAlmostEqual(rate * report["fused"]["predicted_seconds"], 48)
        self.assertRegex(self.fusec(*flags).stdout, rf"\n  M a second .* {rate / 1e6:.3g} M\n")
        (row,) = csv.DictReader(io.StringIO(self.fusec(*flags, "--csv").stdout))
        self.assertAlmostEqual(float(row["fused_predicted_rate"]) / rate, 1)
        self.refused(2, ["--rate", "'T'"], "p.ex", "--rate", "T")

    def test_advice_fits_the_bound(self) -> None:
        decode = self.fusec(self.program(MATMUL), "-DM=1", "--explain").stdout
        self.assertRegex(decode, r" (1[0-5]\.\d|16\.0)x  A bigger batch.*-D M=16")
        bytes_only = self.program("input a, b: u8[100000000]\noutput c = a ^ b")
        self.assertIn("Nothing", self.fusec(bytes_only, "--explain").stdout)

    def test_each_kind_of_code(self) -> None:
        for kind, word in {
            "cuda": "__global__",
            "c": "first_task",
            "ir": "launch",
            "dot": "->",
        }.items():
            self.assertIn(word, self.fusec(*SMALL, "--emit", kind).stdout)
        self.assertIn(".target sm_80", self.fusec(*SMALL, "--emit=ptx", "--gpu=a100").stdout)
        self.fusec(*SMALL, "--emit", "cubin", "-o", "k.cubin")
        self.assertEqual((self.folder / "k.cubin").read_bytes()[:4], b"\x7fELF")

    def test_a_hostile_file_name_stays_text(self) -> None:
        name = self.program("output y = iota(4)", 'a"\\\n\udcff.ex')
        self.assertEqual(self.report(name)["program"], 'a"\\\n?.ex')
        self.assertIn('digraph "a\\"\\\\\n?.ex" {', self.fusec(name, "--emit", "dot").stdout)

    def test_only_characters_reach_a_report(self) -> None:
        text = "\u00a0\u00e9\u4e09\ufffd\U0001f600\U0010ffff"
        overlong, surrogate = b"\xc0\xaf\xe0\x80\xaf\xf0\x80\x80\xaf", b"\xed\xa0\x80"
        too_high, unfit = b"\xf4\x90\x80\x80\xf8\x88\x80\x80\x80", "\x9b\ufffe\uffff".encode()
        for bad in overlong, surrogate, too_high, unfit, b"\xe4\xb8":
            name = self.program("output y = iota(4)", text + os.fsdecode(bad))
            self.assertEqual(self.report(name)["program"], text + "?" * len(bad))


class RunningTest(CommandTest):
    def test_bench_measures_both_plans(self) -> None:
        report = self.report(*SMALL, "--bench", "--threads", "1")
        self.assertEqual((report["device"]["kind"], report["device"]["threads"]), ("cpu", 1))
        for plan in (report["unfused"], report["fused"]):
            self.assertTrue(plan["measured_seconds"] > 0 and plan["samples"] > 0 and plan["method"])
            self.assertTrue(all(kernel["measured_seconds"] > 0 for kernel in plan["kernels"]))
        pairs = [
            (report[plan]["measured_seconds"], report[plan]["repeated_seconds"])
            for plan in ("unfused", "fused")
        ]
        self.assertEqual(report["steady"], all(max(pair) <= 1.5 * min(pair) for pair in pairs))
        table = self.fusec(*SMALL, "--bench", "--check").stdout
        self.assertRegex(table, r"predicted time.*\nmeasured time")
        self.assertRegex(table, r"bandwidth .* partly from the cache\n")
        self.assertLessEqual(max(map(len, table.splitlines())), 80)

    def test_the_simulator_counts_and_reports_no_time(self) -> None:
        simulated = [*SMALL, "--bench", "--device", "sim", "--gpu", "a100"]
        report = self.report(*simulated)
        (kernel,) = report["fused"]["kernels"]
        self.assertEqual((report["device"]["kind"], report["device"]["name"]), ("sim", "a100"))
        self.assertEqual(
            [report["fused"]["measured_seconds"], kernel["measured_seconds"]], [None] * 2
        )
        self.assertGreater(kernel["resources"]["registers"], 0)
        self.assertTrue(0 < kernel["simulated"]["bytes_stored"] < kernel["bytes"])
        self.assertEqual(kernel["simulated"]["memory_bytes"], kernel["bytes"])
        table = self.fusec(*simulated).stdout
        self.assertRegex(table, r"simulated +loaded +stored +memory")
        self.assertNotIn("measured", table)
        self.assertLessEqual(max(map(len, table.splitlines())), 80)

    def test_coalescing_counts_operands_that_lack_an_axis(self) -> None:
        source = self.program(
            "input a: f32[64, 1]\ninput b: f32[1, 16384]\noutput y = sum(a * b[:, ::64], 1)"
        )
        for kernel in self.report(source, "--check", "--device", "sim")["fused"]["kernels"]:
            self.assertLess(kernel["simulated"]["sector_efficiency"], 0.25)
            self.assertEqual(kernel["simulated"]["wide_fraction"], 0)

    def test_check_passes_and_can_fail(self) -> None:
        source = self.program("input x: f32[64, 100]\noutput y = softmax(x)")
        self.assertTrue(self.report(source, "--check")["check"]["passed"])
        result = self.fusec(source, "--check", "--bench", "--rtol=0", "--atol=0", status=4)
        self.assertIn("MISMATCH", result.stdout)
        self.assertNotIn("measured time", result.stdout)
        self.assertRegex(result.stderr, r"p.ex:2:\d+: note: y\[\d+, \d+\] is .*, and should be")

    def test_drawn_indices_can_be_bounded(self) -> None:
        source = "input ids: i32[99] {}\noutput y = take(iota(10), ids)".format
        self.refused(1, ["index", "~ uniform(0, 10)"], self.program(source("")), "--check")
        self.fusec(self.program(source("~ uniform(0, 10)")), "--check")

    def test_the_seed_decides_the_data(self) -> None:
        source = self.program("input x: f32[100]\noutput y = exp(x)")
        checks = [self.report(source, "--check", "--seed", seed)["check"] for seed in "112"]
        self.assertEqual(checks[0], checks[1])
        self.assertNotEqual(checks[0], checks[2])

    def test_tuning_is_remembered(self) -> None:
        self.environment["FUSEC_CACHE_DIR"] = str(self.folder / "cache")
        tuned = self.fusec(*SMALL, "--tune", "--csv")
        self.assertRegex(tuned.stderr, r"tuned --fuse full over \d+ candidate")
        self.assertNotIn("leaves out", tuned.stderr)
        variant = self.report(*SMALL, "--check")["fused"]["variant"]
        winner = f"{variant} other schedule" if variant else "the planner's own stays"
        self.assertIn(winner, tuned.stderr.splitlines()[-1])


if __name__ == "__main__":
    main()
