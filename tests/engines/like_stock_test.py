"""Whatever is done to a model, the optimised one follows the stock one. It needs PyTorch alone."""
import contextlib
import copy
import io
import unittest
import warnings
import weakref
from unittest import mock

import torch
from torch import nn
from torch._inductor import config as inductor
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional as F
from torch.nn.utils import parametrizations, parametrize, prune
from torch.testing import assert_close

import rvvgemm
from rvvgemm._loading import native


class Conv1D(nn.Module):
    """As in GPT-2."""

    def __init__(self, n, k):
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.randn(k, n) / 8), nn.Parameter(torch.randn(n))

    def forward(self, x):
        return torch.addmm(self.bias, x.flatten(0, -2), self.weight).view(x.shape[0], x.shape[1], -1)


class Doubling(nn.Linear):
    def forward(self, x):
        return 2 * (x @ self.weight.T)


class Model(nn.Module):
    """One layer of each kind, and a tied head."""

    def __init__(self):
        super().__init__()
        self.embed, self.up, self.conv = nn.Embedding(50, 64), nn.Linear(64, 96), Conv1D(32, 96)
        self.own, self.head = Doubling(32, 64, bias=False), nn.Linear(64, 50, bias=False)
        self.head.weight = self.embed.weight

    def forward(self, tokens):
        return self.head(self.own(self.conv(self.up(self.embed(tokens)).tanh()))) / 8


TOKENS = torch.arange(10).view(2, 5)
LAYERS = "up", "conv", "own", "head"


def pair(dtype=None, make=Model):
    torch.manual_seed(1)
    stock = make().eval()
    ours = copy.deepcopy(stock)
    rvvgemm.optimize(ours, dtype, verbose=False)
    return stock, ours


def error(got, expected):
    return ((got - expected).float().norm() / expected.float().norm()).item()


@contextlib.contextmanager
def counting(method):
    """Gives a list, which gains an item for each call of that method of a packed layer."""
    calls, original = [], getattr(native.PackedLayer, method)
    with mock.patch.object(native.PackedLayer, method, lambda *args: calls.append(method) or original(*args)):
        yield calls


def through_a_file(value, **options):
    file = io.BytesIO()
    torch.save(value, file)
    return torch.load(io.BytesIO(file.getvalue()), **options)


class Case(unittest.TestCase):
    def assert_follows(self, ours, stock, products=len(LAYERS), tokens=TOKENS):
        with counting("multiply") as calls:
            got = ours(tokens)
        expected = stock(tokens)
        self.assertEqual((got.dtype, got.shape, len(calls)), (expected.dtype, expected.shape, products))
        self.assertLess(error(got, expected), 1e-5 if got.element_size() > 2 else 2e-2)


class Reads(Case):
    def test_every_layer_runs_packed_in_every_mode(self):
        for built in contextlib.nullcontext, torch.inference_mode:
            for run in [torch.no_grad, torch.inference_mode] + [torch.enable_grad] * (built is contextlib.nullcontext):
                with built():
                    stock, ours = pair()
                with self.subTest(built=built, run=run), run(), counting("unpack") as unpacked:
                    self.assert_follows(ours, stock)
                    self.assertEqual(unpacked, [])

    def test_a_weight_reads_as_the_plain_one(self):
        reads = [lambda w: w.clone(), lambda w: w.T.reshape(-1), lambda w: w[3:, ::2].sum(0), lambda w: w.chunk(2, 1)[1] + 1,
                 lambda w: w.view(2, -1)[1].contiguous(), lambda w: w.data.view(torch.int16) * 1, lambda w: w.double(),
                 lambda w: torch.cat([w, w]), lambda w: w @ w.T, lambda w: w @ torch.ones(2, w.shape[1], 3),
                 lambda w: F.linear(torch.ones(8), w[:, :8]), lambda w: torch.einsum("nk,k->n", w, w[0]),
                 lambda w: torch.addmm(w[:1, :1], torch.ones(2, len(w)), w, alpha=2), lambda w: w[[4, 1]],
                 lambda w: w.tolist(), lambda w: w[1, 2].item(), lambda w: w.detach().numpy(), torch.zeros_like,
                 lambda w: torch.from_dlpack(w.detach()), lambda w: w.stride(), lambda w: w.new_ones(2),
                 lambda w: float(f"{w[1, 2]:.3f}"), lambda w: torch.view_as_complex(w.view(-1, 2)).conj() * 1]
        for mode in torch.enable_grad, torch.inference_mode:
            for name in LAYERS:
                for index, read in enumerate(reads):
                    with self.subTest(mode=mode, layer=name, read=index):
                        stock, ours = pair()
                        with mode():
                            assert_close(read(getattr(ours, name).weight), read(getattr(stock, name).weight))

    @torch.no_grad()
    def test_a_rounded_weight_reads_as_its_levels_and_a_tied_one_as_it_was(self):
        torch.manual_seed(1)
        # Each block has both extremes, so these are exact.
        for dtype, least, most in ("q8_0", -127, 127), ("w8a8", -127, 127), ("w4a8", -7, 7), ("q4_0", -8, 7), ("q5_0", -16, 15):
            levels = torch.randint(least, most + 1, (40, 288)).float()
            levels[:, ::32] = least
            layer = nn.Linear(288, 40)
            layer.weight.copy_((levels + 0.2 * (levels > least) * (levels < most)) / 64)
            rvvgemm.optimize(layer, dtype, verbose=False)
            assert_close(layer.weight.clone(), levels / 64, msg=dtype)
        stock, ours = pair("q4_0")
        self.assertTrue(torch.equal(ours.embed(TOKENS), stock.embed(TOKENS)))

    @torch.no_grad()
    def test_a_plain_copy_is_kept_only_while_it_is_read(self):
        _, ours = pair()
        with counting("unpack") as unpacked:
            for _ in range(4):
                memory = weakref.ref(ours.up.weight.plain().untyped_storage())
                ours(TOKENS)
        self.assertEqual(len(unpacked), 1)
        ours(TOKENS)
        self.assertIsNone(memory())

    def test_pytorchs_attention_and_its_fast_paths(self):
        def encoder():
            return nn.TransformerEncoder(nn.TransformerEncoderLayer(64, 4, 96, batch_first=True), 2)

        x, padding = torch.randn(2, 5, 64), torch.arange(5) >= torch.tensor([[3], [5]])
        for mode in torch.no_grad, torch.enable_grad, torch.inference_mode:
            for make, run in [(lambda: nn.MultiheadAttention(64, 4, batch_first=True), lambda model: model(x, x, x)[0]),
                              (lambda: nn.TransformerDecoderLayer(64, 4, 96), lambda model: model(x, x)),
                              (encoder, lambda model: model(x))]:
                stock, ours = pair(make=make)
                with self.subTest(model=type(stock), mode=mode), mode():
                    assert_close(run(ours), run(stock))
                    with torch.autocast("cpu"):
                        assert_close(run(ours), run(stock), rtol=0.05, atol=0.05)
            with self.subTest(mode=mode), mode():  # with nested tensors, which fail under autocast in the stock model too
                assert_close(*(model(x, src_key_padding_mask=padding) for model in pair(make=encoder)))

    @torch.no_grad()
    def test_a_plain_parameter_cannot_take_the_memory(self):
        stock, ours = pair()
        with self.assertRaisesRegex(RuntimeError, "rvvgemm has packed this weight.*clone"):
            stock.up.weight.data = ours.up.weight.data
            stock(TOKENS)

    @torch.no_grad()
    def test_activations_that_the_kernels_cannot_read(self):
        stock, ours = pair(make=lambda: nn.Linear(64, 8))
        x = torch.randn(3, 64)
        for layout in torch.strided, torch.jagged:
            nested = torch.nested.nested_tensor([x, x[:1]], layout=layout)
            assert_close(ours(nested).unbind(), stock(nested).unbind())
        for odd in x.to_sparse(), x._neg_view():
            assert_close(ours(odd), stock(odd))


def edit_by_numpy(layer):
    layer.weight.detach().numpy()[1] = 1


def merge_adapter(layer):
    n, k = layer.weight.shape
    layer.weight.data += torch.randn(n, 2) @ torch.randn(2, k) / 8


class Edits(Case):
    def test_each_edit_takes_effect_and_the_layer_stays_packed(self):
        edits = [lambda m: m.weight.div_(2), lambda m: m.weight.data.mul_(3), lambda m: m.weight[2:9, ::2].zero_(),
                 lambda m: m.weight.T.data[5].fill_(1), lambda m: m.weight.view(-1)[::7].neg_(),
                 lambda m: m.weight.__setitem__(m.weight > 0, 0), lambda m: nn.init.normal_(m.weight, std=0.1),
                 lambda m: torch.mul(m.weight, 2, out=m.weight), lambda m: torch._foreach_mul_([m.weight], 2),
                 lambda m: m.state_dict()["weight"].add_(0.1), lambda m: setattr(m.weight, "data", m.weight.data.flip(0)),
                 lambda m: m.weight.set_(m.weight * 2), lambda m: m.weight.untyped_storage().fill_(60),
                 edit_by_numpy, merge_adapter,
                 lambda m: copy.copy(m.weight).mul_(2), lambda m: m.weight.data.unsafe_chunk(2)[1].zero_(),
                 lambda m: m.load_state_dict({key: torch.randn(value.shape) / 8 for key, value in m.state_dict().items()}),
                 lambda m: nn.utils.vector_to_parameters(nn.utils.parameters_to_vector(m.parameters()) * 2, m.parameters())]
        for mode in torch.no_grad, torch.inference_mode:
            for name in LAYERS:
                for index, edit in enumerate(edits):
                    stock, ours = pair()
                    with self.subTest(mode=mode, layer=name, edit=index), mode():
                        before = ours(TOKENS)
                        for model in stock, ours:
                            torch.manual_seed(2)
                            edit(getattr(model, name))
                        self.assertGreater(error(before, stock(TOKENS)), 1e-3)
                        self.assert_follows(ours, stock)

    @torch.no_grad()
    def test_a_bias_may_change_in_any_way(self):
        stock, ours = pair()
        for edit in (lambda m: m.bias.add_(1), lambda m: setattr(m.bias, "data", torch.ones(96)),
                     lambda m: setattr(m, "bias", None),
                     lambda m: setattr(m, "bias", nn.Parameter(torch.arange(192.)[::2] / 99))):
            edit(stock.up), edit(ours.up)
            self.assert_follows(ours, stock)
        stock.up.bias = ours.up.bias = nn.Parameter(torch.ones(1))
        assert_close(ours(TOKENS), stock(TOKENS))

    @torch.no_grad()
    def test_an_alias_still_edits_after_many_products(self):
        def assigned(layer):
            layer.weight.data = values = (torch.arange(64 * 99.) % 7 / 64).view(64, 99).T[3:]
            return values.data

        older = (lambda m: m.weight, lambda m: m.weight.data, lambda m: m.state_dict()["weight"], lambda m: m.weight[1:],
                 assigned)
        newer = (lambda m: m.weight.data[1:], lambda m: m.weight.detach().numpy(), lambda m: torch.empty(0).set_(m.weight.data),
                 lambda m: torch.empty(0).set_(m.weight.untyped_storage()), assigned)
        for index, alias_of in enumerate(older + newer):
            with self.subTest(alias=index):
                stock = Model()
                ours = copy.deepcopy(stock)
                aliases = [alias_of(stock.up), alias_of(ours.up) if index < len(older) else None]
                report = rvvgemm.optimize(ours, verbose=False)
                self.assertEqual(report.held, ["up"] if 0 < index < len(older) else [])
                aliases[1] = aliases[1] if index < len(older) else alias_of(ours.up)
                for _ in range(4):
                    self.assert_follows(ours, stock)
                aliases[0] *= 3
                aliases[1] *= 3
                del aliases
                self.assert_follows(ours, stock)
                self.assertFalse(ours.up.weight.store.is_held_elsewhere)
                assert_close(ours.up.weight.clone(), stock.up.weight.clone(), check_stride=True)

    @torch.no_grad()
    def test_pieces_of_one_allocation_are_parted_unless_it_is_held(self):
        for kept in False, True:
            stock, ours = Model(), Model()
            flat = [nn.utils.parameters_to_vector(stock.parameters()) for _ in range(2)]
            for model, values in zip((stock, ours), flat):
                nn.utils.vector_to_parameters(values, model.parameters())
            flat, values = flat if kept else [], None
            self.assertEqual(set(rvvgemm.optimize(ours, verbose=False).held), set(LAYERS) if kept else set())
            for values in flat:
                values.data.mul_(2)
            self.assert_follows(ours, stock)

    @torch.no_grad()
    def test_a_replaced_parameter_is_plain_until_the_next_optimize(self):
        stock, ours = pair()
        loaded = Model().state_dict()
        for model in stock, ours:
            model.load_state_dict(loaded, assign=True)
        self.assert_follows(ours, stock, products=0)
        ours.head.weight = ours.embed.weight
        self.assertEqual(len(rvvgemm.optimize(ours, verbose=False).replaced), len(LAYERS))
        self.assert_follows(ours, stock)

    @torch.no_grad()
    def test_a_tied_weight_may_be_edited_and_resized_through_the_embedding(self):
        stock, ours = pair()
        self.assertIs(ours.head.weight, ours.embed.weight)
        for edit in lambda w: w[3].fill_(1), lambda w: setattr(w, "data", w[:20] + 1):
            edit(stock.embed.weight), edit(ours.embed.weight)
            self.assert_follows(ours, stock)

    @torch.no_grad()
    def test_an_edit_below_the_rounding_is_not_lost(self):
        x = torch.randn(7, 64)
        for dtype in "q4_0", "w4a8", "q8_0", "bf16":
            for edit in lambda w: w.add_(1e-5), lambda w: setattr(w, "data", w.data + 1e-5), lambda w: w.copy_(w + 1e-5):
                _, ours = pair(dtype, lambda: nn.Linear(64, 48))
                expected = F.linear(x, ours.weight.clone() + 1e-5, ours.bias)
                edit(ours.weight)
                with self.assertWarnsRegex(UserWarning, f"no longer {dtype}: rounding it a second time"):
                    assert_close(ours(x), expected)

    @torch.no_grad()
    def test_a_rounded_layer_keeps_its_dtype_where_nothing_is_lost(self):
        x = torch.randn(7, 64)
        for dtype in "q4_0", "w8a8":
            for edit in (lambda m, stock: m.load_state_dict(stock.state_dict()), lambda m, _: m.load_state_dict(m.state_dict()),
                         lambda m, _: (m.weight.mul_(2), m(x), m.weight.div_(2))):
                stock, ours = pair(dtype, lambda: nn.Linear(64, 48))
                expected = ours(x)
                edit(ours, stock)
                assert_close(ours(x), expected)
                self.assertIn(f"dtype={dtype}", repr(ours))

    @torch.no_grad()
    def test_what_a_dtype_cannot_hold_leaves_the_layer_in_floats(self):
        _, ours = pair("q8_0", lambda: nn.Linear(64, 48))
        ours.weight[3, 3] = torch.nan
        with self.assertWarnsRegex(UserWarning, "NaN"):
            self.assertEqual(ours(torch.ones(64)).isnan().nonzero().tolist(), [[3]])

    @torch.no_grad()
    def test_a_change_of_layout_in_place_is_refused(self):
        stock, ours = pair()
        for edit in torch.Tensor.t_, lambda w: w.unsqueeze_(0):
            self.assertRaisesRegex(RuntimeError, "layout of a packed weight", edit, ours.up.weight)
        self.assert_follows(ours, stock)


class Modules(Case):
    def test_conversions_keep_the_tie_and_the_packing(self):
        stock, ours = pair()
        graph = ours(TOKENS)
        for convert, products in [(lambda m: m.to("cpu").float(), 4), (nn.Module.bfloat16, 4), (nn.Module.float, 4),
                                  (nn.Module.double, 0), (lambda m: m.to(torch.float16), 4), (nn.Module.share_memory, 4)]:
            with torch.no_grad():
                self.assert_follows(convert(ours), convert(stock), products)
            self.assertIs(ours.head.weight, ours.embed.weight)
        self.assertIsNotNone(graph.grad_fn)
        self.assertTrue(ours.to("meta")(TOKENS.to("meta")).is_meta)

    @torch.no_grad()
    def test_a_copy_is_packed_and_independent(self):
        stock, ours = pair()
        twin = copy.deepcopy(ours)
        self.assertIs(twin.head.weight, twin.embed.weight)
        self.assertIsInstance(twin.up.weight, nn.Parameter)
        for weight in ours.parameters():
            weight.zero_()
        self.assert_follows(twin.float(), stock)

    def test_a_layer_is_freed_without_the_garbage_collector(self):
        _, ours = pair(make=lambda: nn.Linear(64, 8))
        store = weakref.ref(ours.weight.store)
        del ours
        self.assertIsNone(store())

    @torch.no_grad()
    def test_files_hold_plain_tensors(self):
        stock, ours = pair()
        saved = through_a_file(ours.state_dict(), weights_only=True)
        self.assertEqual({type(tensor) for tensor in saved.values()}, {torch.Tensor})
        assert_close(saved, stock.state_dict(), rtol=0, atol=0)
        loaded = through_a_file(ours, weights_only=False)
        self.assertIs(loaded.head.weight, loaded.embed.weight)
        self.assert_follows(loaded.float(), stock, products=0)
        self.assert_follows(ours, stock)

    @torch.no_grad()
    def test_hooks_and_parametrizations_apply_whenever_they_are_added(self):
        changes = [lambda m: m.register_forward_hook(lambda _, x, y: y + 1),
                   lambda m: m.register_forward_pre_hook(lambda _, x: -x[0]),
                   lambda m: setattr(m, "forward", lambda x: F.linear(x, m.weight).relu()), parametrizations.weight_norm,
                   lambda m: parametrize.register_parametrization(m, "weight", nn.Tanh()),
                   lambda m: parametrize.remove_parametrizations(
                       parametrize.register_parametrization(m, "weight", nn.Tanh()), "weight"),
                   lambda m: prune.l1_unstructured(m, "weight", 0.5),
                   lambda m: prune.remove(prune.l1_unstructured(m, "weight", 0.5), "weight")]
        for early in False, True:
            for index, change in enumerate(changes):
                with self.subTest(early=early, change=index):
                    stock, ours = pair()
                    ours = copy.deepcopy(stock) if early else ours
                    change(stock.up), change(ours.up)
                    if early:
                        report = rvvgemm.optimize(ours, verbose=False)
                        self.assertIn("up", report.left | report.replaced)
                    assert_close(ours(TOKENS), stock(TOKENS))

    def test_gradients_and_an_optimiser_that_is_older_than_the_packing(self):
        torch.manual_seed(1)
        stock = Model()
        ours = copy.deepcopy(stock)
        optimisers = [torch.optim.SGD(model.parameters(), 0.1, momentum=0.5) for model in (stock, ours)]
        rvvgemm.optimize(ours, verbose=False)
        for _ in range(2):
            for model, optimiser in zip((stock, ours), optimisers):
                optimiser.zero_grad()
                model(TOKENS).square().mean().backward()
                optimiser.step()
            assert_close([weight.grad for weight in ours.parameters()], [weight.grad for weight in stock.parameters()])
            self.assert_follows(ours, stock)

    @torch.no_grad()
    def test_transforms_and_modes_see_the_product(self):
        def tangent(layer):
            with torch.autograd.forward_ad.dual_level():
                return torch.autograd.forward_ad.unpack_dual(layer(torch.autograd.forward_ad.make_dual(x, x * 2))).tangent

        x = torch.randn(3, 64)
        stock, ours = pair(make=lambda: nn.Sequential(nn.Linear(64, 8)))
        for run in (tangent, lambda m: torch.vmap(m)(x), lambda m: torch.func.jacrev(m)(x[0]),
                    lambda m: torch.fx.symbolic_trace(m)(x), lambda m: make_fx(m)(x)(x * 2),
                    lambda m: torch.func.functional_call(m, {"0.weight": torch.ones(8, 64)}, x)):
            assert_close(run(ours), run(stock))

    def test_autocast_gives_the_stock_dtype(self):
        for dtype in torch.bfloat16, torch.float16:
            for mode in torch.no_grad, torch.enable_grad, torch.inference_mode:
                stock, ours = pair()
                with self.subTest(dtype=dtype, mode=mode), mode(), torch.autocast("cpu", dtype):
                    self.assert_follows(ours, stock, products=2)


class Rescaling(Model):
    """Edits a weight as it runs, like RWKV, and reads a part of another."""

    def forward(self, tokens):
        before = super().forward(tokens)
        self.up.weight.div_(2)
        return before + super().forward(tokens) * self.own.weight[1:].sum()


class Graphs(Case):
    def setUp(self):
        self.enterContext(warnings.catch_warnings(action="ignore"))
        self.addCleanup(torch.compiler.reset)
        # Inductor would spend most of a minute on its vector headers, which our products do not use.
        quick = {"cpp.vec_isa_ok": False, "cpp_cache_precompile_headers": False}
        self.enterContext(inductor.patch({key: value for key, value in quick.items() if key in inductor.get_config_copy()}))

    def assert_follows_an_edit(self, graph, ours, stock):
        self.assert_follows(graph, stock, tokens=TOKENS + 7)
        with torch.no_grad():
            ours.up.weight.mul_(2), stock.up.weight.mul_(2)
        self.assert_follows(graph, stock)

    @torch.no_grad()
    def test_trace_and_script(self):
        for record in lambda model: torch.jit.trace(model, TOKENS), torch.jit.script:
            stock, ours = pair()
            graph = record(ours)
            self.assert_follows_an_edit(graph, ours, stock)
            frozen = torch.jit.freeze(graph)
            assert_close(frozen(TOKENS), stock(TOKENS))
            for refused in graph, frozen:
                self.assertRaisesRegex(RuntimeError, "rvvgemm has packed", torch.jit.save, refused, io.BytesIO())
            torch.jit.save(record(stock), io.BytesIO())

    def test_compile_in_one_graph(self):
        for mode in torch.no_grad, torch.inference_mode, torch.enable_grad:
            stock, ours = pair()
            with self.subTest(mode=mode), mode():
                graph = torch.compile(ours, fullgraph=True, backend="aot_eager")
                with counting("unpack") as unpacked:
                    self.assert_follows(graph, stock)
                self.assertEqual(unpacked, [])
                self.assert_follows(graph, stock, tokens=TOKENS[:, :3])
                self.assert_follows_an_edit(graph, ours.float(), stock)
        graph(TOKENS).sum().backward(), stock(TOKENS).sum().backward()
        assert_close([weight.grad for weight in ours.parameters()], [weight.grad for weight in stock.parameters()],
                     rtol=1e-4, atol=1e-4)

    @torch.no_grad()
    def test_compile_with_autocast(self):
        stock, ours = pair()
        with torch.autocast("cpu"):
            self.assert_follows(torch.compile(ours, fullgraph=True, backend="aot_eager"), stock, products=2)

    @torch.no_grad()
    def test_compile_a_model_that_edits_its_weight(self):
        for backend in "aot_eager", "inductor":
            stock, ours = pair(make=Rescaling)
            graph = torch.compile(ours, fullgraph=True, backend=backend)
            for model in graph, graph, ours:
                self.assert_follows(model, stock, products=2 * len(LAYERS))

    @unittest.skipIf(torch.__version__ < "2.7", "export refuses a tensor subclass")
    def test_export(self):
        for strict in False, True:
            stock, ours = pair()
            with self.subTest(strict=strict):
                program = torch.export.export(ours, (TOKENS,), strict=strict)
                self.assert_follows(program.module(), stock, tokens=TOKENS + 7)
                self.assert_follows(program.run_decompositions().module(), stock, tokens=TOKENS + 7)
                file = io.BytesIO()
                torch.export.save(program, file)
                assert_close(torch.export.load(io.BytesIO(file.getvalue())).module()(TOKENS), stock(TOKENS))
