#include "daemon/model_requests.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "daemon/model_listings.hpp"
#include "daemon/power.hpp"
#include "knowledge/model_file.hpp"
#include "os/clock.hpp"

namespace ct::daemon {
namespace {

using knowledge::Evidence;
using wire::ModelVerb;

// Of every request but an import.
constexpr std::size_t kMaxTextBytes = 1U << 16U;

// Later readings must be stamped after those imported, so these must leave room.
constexpr std::uint64_t kLatestImportUs = Evidence::kMaxCount / 16;

Viewer viewer_of(const Node& node, const Identity& client) {
  Viewer viewer{.is_operator = node.tenants.is_operator(client),
                .command_tag = command_tag(client.owner)};
  if (viewer.is_operator) return viewer;
  for (const Catalog::Entry& kernel : node.catalog.list(client.owner)) {
    for (const Variant& variant : kernel->all_variants()) {
      viewer.own_families.insert(
          knowledge::family_key(variant.code->hash, kernel->name, variant.kind));
    }
  }
  return viewer;
}

std::string visible_evidence(std::span<const ChosenModel> chosen, const Viewer& viewer) {
  std::vector<Evidence> visible;
  visible.reserve(chosen.size());
  std::vector<const Evidence*> parts;
  for (const ChosenModel& one : chosen) {
    parts.push_back(&visible.emplace_back(one.view.model().evidence().restricted_to(
        [&](const knowledge::WorkLabel& label) { return viewer.sees(label); })));
  }
  return encode(parts);
}

Result<std::string> export_models(std::span<const ChosenModel> chosen) {
  std::vector<const Evidence*> parts;
  for (const ChosenModel& one : chosen) {
    const Evidence& evidence = one.view.model().evidence();
    if (evidence.rows() > 0) parts.push_back(&evidence);
  }
  if (!parts.empty()) return encode(parts);
  return fail(COTENANT_NOT_FOUND, "nothing has been learned yet; run some jobs first");
}

// Each type of device has a file of its own, so a request can fail after it has changed some.
Result<void> replace(const ChosenModel& one, Evidence evidence, std::vector<std::string>& changed) {
  if (const auto replaced = one.view.model().replace(std::move(evidence)); !replaced) {
    const std::string outcome = changed.empty()
                                    ? "nothing was changed"
                                    : fmt::format("{} changed, but {} did not", join(changed, ", "),
                                                  join(one.devices, ", "));
    return fail(replaced.error().status, "{}: {}", outcome, replaced.error().message);
  }
  changed.insert(changed.end(), one.devices.begin(), one.devices.end());
  return {};
}

Result<std::string> import_models(std::span<const ChosenModel> chosen, std::string_view bytes) {
  const auto file = knowledge::decode(bytes);
  if (!file) {
    const bool newer = file.error().status == COTENANT_VERSION;
    return fail(file.error().status, "the file {}; {}", file.error().message,
                newer ? "import it with the release that wrote it"
                      : "make another with `cotenant model export`");
  }
  std::vector<std::string> theirs;
  for (const Evidence& part : *file) {
    if (part.latest_us() > kLatestImportUs) {
      return fail(COTENANT_INVALID, "the file holds an absurd date; export it again");
    }
    theirs.push_back(describe(part.type()));
  }
  std::vector<std::string> ours;
  std::vector<std::string> changed;
  std::vector<ModelChange> changes;
  for (const ChosenModel& one : chosen) {
    DeviceModel& model = one.view.model();
    ours.push_back(describe(model.evidence().type()));
    const auto part = std::ranges::find(*file, model.evidence().type(), &Evidence::type);
    if (part == file->end()) continue;
    Evidence merged = model.evidence();
    const std::size_t added = merged.merge(*part);
    if (added > 0) CT_TRY(replace(one, std::move(merged), changed));
    changes.push_back({one.devices, part->works().size(), added, model.evidence().rows()});
  }
  if (changes.empty()) {
    return fail(COTENANT_INVALID,
                "the file is for {}, but this daemon has {}; a model suits only devices of the "
                "same kind, model and number of slots",
                join(theirs, " and "), join(ours, " and "));
  }
  std::erase_if(theirs,
                [&](const std::string& type) { return std::ranges::count(ours, type) > 0; });
  return list_import(changes, theirs);
}

Result<std::string> reset_models(std::span<const ChosenModel> chosen, std::string_view kernel) {
  std::vector<std::string> changed;
  std::vector<ModelChange> changes;
  for (const ChosenModel& one : chosen) {
    DeviceModel& model = one.view.model();
    Evidence left = kernel.empty() ? model.no_evidence() : model.evidence();
    std::size_t works = 0;
    for (const ModelView::Work& work : one.view.works()) {
      if (work.record->samples == 0 || !(kernel.empty() || work.answers_to(kernel))) continue;
      if (!kernel.empty()) left.forget(work.key);
      ++works;
    }
    if (works == 0 && !kernel.empty()) continue;
    changes.push_back({one.devices, works, model.evidence().rows() - left.rows(), left.rows()});
    CT_TRY(replace(one, std::move(left), changed));
  }
  if (changes.empty()) return fail(unknown_to_all(chosen, kernel));
  return list_reset(changes);
}

struct Request {
  ModelVerb verb;
  wire::DeviceMask devices;
  std::string text;
  Viewer viewer;
  const std::vector<DeviceEntry>* entries;  // which never change
  LearningSetup setup;

  Result<std::string> operator()(std::span<DeviceModel> models) const {
    std::vector<ChosenModel> chosen;
    for (DeviceModel& model : models) {
      std::vector<std::string> names;
      bool wanted = false;
      for (const DeviceIndex device : model.devices) {
        names.push_back((*entries)[device].name);
        wanted |= (devices >> device & 1U) != 0;
      }
      if (wanted) chosen.push_back({ModelView(model, viewer), std::move(names)});
    }
    if (chosen.empty()) return fail(COTENANT_NOT_FOUND, "the request names no device");
    switch (verb) {
      case ModelVerb::works:
        return list_works(chosen, text);
      case ModelVerb::pairs:
        return list_pairs(chosen);
      case ModelVerb::status:
      case ModelVerb::pause:
      case ModelVerb::resume:
        return list_learners(chosen, setup);
      case ModelVerb::explain:
        return list_explanations(chosen, text);
      case ModelVerb::evidence:
        return visible_evidence(chosen, viewer);
      case ModelVerb::export_file:
        return export_models(chosen);
      case ModelVerb::import_file:
        return import_models(chosen, text);
      case ModelVerb::reset:
        return reset_models(chosen, text);
    }
    return fail(COTENANT_INVALID, "no request about models has number {}", raw(verb));
  }
};

}  // namespace

void ask_models(Node& node, const Identity& client, const wire::AskModel& request, std::string text,
                Trainer::Reply reply) {
  const ModelVerb verb = request.verb;
  if (verb >= ModelVerb::export_file && !node.tenants.is_operator(client)) {
    reply(fail(COTENANT_DENIED,
               "only an operator of the daemon may export, import, reset or pause its models"));
    return;
  }
  if (verb != ModelVerb::import_file && text.size() > kMaxTextBytes) {
    reply(fail(COTENANT_LIMIT, "a name or a mix may have {}", format_bytes(kMaxTextBytes)));
    return;
  }
  Engine& engine = node.dispatcher.engine();
  if (verb == ModelVerb::pause || verb == ModelVerb::resume) {
    engine.set_observing(os::now(), verb == ModelVerb::resume);
  }
  for (DeviceIndex device = 0; device < node.devices.size(); ++device) {
    DeviceMeter* meter = node.monitor.power().meter_of(device);
    if (meter && verb == ModelVerb::reset && text.empty() && (request.devices >> device & 1U) != 0)
      meter->forget();
  }
  node.trainer.ask(Request{verb,
                           request.devices,
                           std::move(text),
                           viewer_of(node, client),
                           &node.devices,
                           {node.options.model, !engine.observing()}},
                   std::move(reply));
}

}  // namespace ct::daemon
