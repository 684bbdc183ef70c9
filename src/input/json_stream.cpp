#include "input/json_stream.h"

#include "input/error.h"

namespace rvvtune {
namespace {

class ScalarVisitor final : public nlohmann::json_sax<Json> {
 public:
  using Visit = std::function<void(std::span<const std::string>, const Json&)>;

  ScalarVisitor(std::string_view origin, Visit visit) : origin_(origin), visit_(std::move(visit)) {}

  bool null() override { return found(nullptr); }
  bool boolean(bool value) override { return found(value); }
  bool number_integer(number_integer_t value) override { return found(value); }
  bool number_unsigned(number_unsigned_t value) override { return found(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override {
    return found(value);
  }
  bool string(string_t& value) override { return found(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return true; }

  bool start_object(std::size_t size) override {
    keys_.emplace_back();
    return start_array(size);
  }
  bool key(string_t& name) override {
    keys_.back() = std::move(name);
    return true;
  }
  bool end_object() override {
    keys_.pop_back();
    return end_array();
  }
  bool start_array(std::size_t /*size*/) override {
    if (++depth_ > kMostJsonDepth) {
      throw InputError("{}: more than {} levels of nesting", origin_, kMostJsonDepth);
    }
    return true;
  }
  bool end_array() override {
    --depth_;
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    refuse_json(origin_, error);
  }

 private:
  bool found(const Json& value) {
    visit_(keys_, value);
    return true;
  }

  std::string_view origin_;
  Visit visit_;
  std::vector<std::string> keys_;
  std::size_t depth_ = 0;
};

}  // namespace

void for_each_scalar(std::string_view text, std::string_view origin,
                     const std::function<void(std::span<const std::string>, const Json&)>& visit) {
  ScalarVisitor visitor(origin, visit);
  Json::sax_parse(text, static_cast<nlohmann::json_sax<Json>*>(&visitor));
}

}  // namespace rvvtune
