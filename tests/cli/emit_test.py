"""The text of --emit can be read and pasted, and --name names it."""

import re
import subprocess

from harness import ROOT, CommandTest, example, main

EXAMPLES = sorted(path.stem for path in (ROOT / "examples").glob("*.ex"))
RELU = "input a: f32[1 << 24]; input b: f32[1 << 24]; input c: f32[1 << 24]\n"
RELU += "output y = relu(a * b + c)\n"


class EmitTest(CommandTest):
    def cuda(self, *arguments):
        return self.fusec(*arguments, "--gpu", "h100", "--emit", "cuda").stdout

    def cc(self, *arguments):
        subprocess.run(["cc", "-march=native", *arguments], cwd=self.folder, check=True)

    def test_a_small_program_fits_on_a_screen(self):
        text = self.cuda(self.program(RELU))
        self.assertLessEqual(len(text.splitlines()), 45)
        self.assertIn("3 kernels and 537 MB of memory traffic become 1 kernel and 268 MB", text)
        self.assertRegex(text, r"a4\[v\] \* b4\[v\] \+ c4\[v\]")
        self.assertNotIn("template", text)

    def test_kernels_come_early_and_have_no_clutter(self):
        for name in EXAMPLES:
            with self.subTest(name):
                text = self.cuda(example(name))
                self.assertLess(text[: text.index("__global__")].count("\n"), 50)
                self.assertNotRegex(text, r"for \(int \w+ = 0; \w+ < 1;|#if|maybe_unused")

    def test_each_pass_says_what_it_is_for(self):
        for text in (
            self.cuda(example("add_rmsnorm")),
            self.fusec(example("add_rmsnorm"), "--emit", "c").stdout,
        ):
            self.assertEqual(
                re.findall(r"// Pass .*", text),
                ["// Pass 1: keep h for later; write h; reduce to sum.", "// Pass 2: write y."],
            )

    def stages(self, *arguments):
        parts = re.split(
            r"^# after (\w+)\n", self.fusec(*arguments, "--emit", "kir").stdout, flags=re.M
        )
        return dict(zip(parts[1::2], parts[2::2], strict=True))

    def test_kernel_ir_shows_what_each_cuda_pass_does(self):
        stages = self.stages(example("add_rmsnorm"), "--gpu", "h100")
        self.assertRegex(stages["lowering"], r"load %\d+\[.*lane\] : bf16 ")
        self.assertRegex(stages["widen_loads"], r"load %\d+\[[^l]*\] : bf16x8 ")
        self.assertNotIn("add_pairs", stages["widen_loads"])
        self.assertIn("call add_pairs_bf16x8", stages["pack_16_bit_arithmetic"])
        self.assertIn("= fence", stages["widen_stores"])
        self.assertNotIn("= fence", stages["hoist_loads"])

    def test_kernel_ir_shows_a_cpu_s_loops_being_split(self):
        stages = self.stages(example("causal_softmax"), "--device", "cpu")
        before, after = (stages[name].count("= serial") for name in ["lowering", "split_at_masks"])
        self.assertGreater(after, before)

    def test_a_nested_expression_keeps_its_grouping(self):
        source = "input a: f32[64]; input b: f32[64]; input c: f32[64]\n"
        source += "output y = a - (b - c) * -(a + c)\noutput z = b / (a * c) - (b + c * c)\n"
        text = re.sub(r"_in\[[v0]\]", "", self.cuda(self.program(source)))
        self.assertIn("(b - c) * -(a + c)", text)
        self.assertIn("b / (a * c)", text)
        self.assertIn("- (b + c * c)", text)

    def test_values_may_have_the_names_of_vectors(self):
        source = "input f32x4: f32[4096]; input load_f32x4: f32[4096]\n"
        source += "output store_f32x4 = f32x4 * load_f32x4\n"
        self.assertIn("f32x4 f32x4_4", self.cuda(self.program(source)))
        self.fusec("p.ex", "--device", "sim", "--check")

    def test_every_example_s_c_compiles_in_one_file(self):
        texts = [self.fusec(example(name), "--emit", "c").stdout for name in EXAMPLES]
        self.program("".join(texts), "all.c")
        self.cc("-Wall", "-Wextra", "-Werror", "-fsyntax-only", "all.c")

    def test_source_is_named_after_the_file_or_the_option(self):
        program = self.program(RELU, "2 relu.ex")
        for kind in ("cuda", "c"):
            text = self.fusec(program, "--emit", kind).stdout
            self.assertIn(" graph_2_relu_mul_add_relu_0(", text)
            text = self.fusec(program, "--emit", kind, "--name", "mine").stdout
            self.assertIn(" mine_mul_add_relu_0(", text)

    def test_machine_code_has_a_prefix_only_if_asked(self):
        program = self.program(RELU)
        self.assertEqual(self.report(program)["fused"]["kernels"][0]["name"], "mul_add_relu_0")
        for options, name in (([], "mul_add_relu_0"), (["--name", "mine"], "mine_mul_add_relu_0")):
            self.assertIn(f".entry {name}(", self.fusec(program, "--emit", "ptx", *options).stdout)
            self.fusec(program, "--emit", "cubin", "-o", "k.cubin", *options)
            self.assertIn(f"\0{name}\0".encode(), (self.folder / "k.cubin").read_bytes())

    def test_an_export_takes_the_name(self):
        program = self.program(RELU)
        self.fusec(program, "--export", ".", "--device", "cpu", "--name", "mine")
        self.program('#include "mine.h"\nint main(void) { return !mine_launch; }\n', "main.c")
        self.cc("main.c", "mine.c", "-lm")
        self.fusec(program, "--export", ".", "--gpu", "h100", "--name", "mine")
        text = (self.folder / "mine.cu").read_text()
        self.assertIn(" mine_mul_add_relu_0(", text)
        self.assertIn("tuned::mine_mul_add_relu_0,", text)

    def test_a_name_must_be_an_identifier_and_have_a_use(self):
        program = self.program(RELU)
        for name in ("", "2x", "a-b", "../a", "_a", "caf\u00e9"):
            self.refused(2, ["--name takes a letter"], program, "--emit", "c", "--name", name)
        for options in ([], ["--emit", "ir"], ["--emit", "dot"]):
            self.refused(2, ["--name goes with"], program, "--name", "mine", *options)


if __name__ == "__main__":
    main()
