#include "workload/selection.h"

#include "support/files.h"

namespace rvvtune::test {
namespace {

std::string selected(const std::vector<Layer>& layers, const Selection& selection) {
  std::string text;
  for (const WeightJobs& weight : select_jobs(layers, selection)) {
    for (const Job& job : weight.jobs) {
      text += fmt::format("{}@{}x{} ", job.layer, job.problem.m, job.calls);
    }
  }
  return text;
}

Selection of_shapes(std::vector<std::string> shapes) {
  Selection selection;
  selection.shapes = std::move(shapes);
  selection.tokens = {128, 10};
  return selection;
}

TEST(Selection, ShapesAndPhases) {
  const std::vector<Layer> layers = load_model("llama").layers;
  EXPECT_EQ(selected(layers, of_shapes({"lm_head", "qkv"})), "qkv@64x32 qkv@1x160 lm_head@1x11 ");
  EXPECT_EQ(selected(layers, of_shapes({"gemv"})), "qkv@1x160 o@1x160 gate_up@1x160 down@1x160 ");
  Selection prefill = of_shapes({"down", "lm_head"});
  prefill.decode = false;
  EXPECT_EQ(selected(layers, prefill), "down@64x32 lm_head@1x11 ");
  Selection batches = of_shapes({"o"});
  batches.rows = {1, 4, 16};
  EXPECT_EQ(selected(layers, batches), "o@16x64 o@4x256 o@1x160 ");
}

TEST(Selection, LayersOfOneShapeAreTunedOnce) {
  const std::vector<Layer> layers{{"a", 8, 8, false, 1, false}, {"b", 8, 8, false, 2, false}};
  EXPECT_EQ(selected(layers, of_shapes({"all"})), "a@64x6 a@1x30 ");
  EXPECT_EQ(select_jobs(layers, of_shapes({"all"}))[0].twins, std::vector<std::string>{"b"});
}

TEST(Selection, NothingIsAnError) {
  Selection selection = of_shapes({"gemv"});
  selection.decode = false;
  EXPECT_TRUE(
      refuses([&] { select_jobs(load_model("qwen").layers, selection); }, "nothing is selected"));
}

TEST(Selection, ANamedHeadGetsTheBatchesAfterOneRow) {
  const std::vector<Layer> layers{{"lm_head", 8, 8, false, 1, false}};
  Selection selection = of_shapes({"lm_head"});
  selection.rows = {4, 16};
  EXPECT_EQ(selected(layers, selection), "lm_head@1x11 lm_head@16x4 lm_head@4x16 ");
  selection.shapes = {"all"};
  EXPECT_EQ(selected(layers, selection), "lm_head@1x11 ");
}

TEST(Selection, OneCallServesAllTheExpertsOfABlock) {
  Layer layer{"expert_up", 8, 8, false, 16};  // in two blocks
  layer.routing = {128, 8};
  Selection selection = of_shapes({"all"});
  EXPECT_EQ(selected({layer}, selection), "expert_up@64x4 expert_up@1x20 ");
  const Problem prefill = select_jobs({layer}, selection).at(0).jobs.at(0).problem;
  EXPECT_EQ(prefill.product_m(), 4);
  EXPECT_EQ(prefill.macs(), 64 * 8 * 8 * 8);
  EXPECT_EQ(prefill.with_m(1).weight_bytes(), 8 * prefill.matrix_bytes());
}

}  // namespace
}  // namespace rvvtune::test
