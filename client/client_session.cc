#include "feedline/client/client_session.h"

namespace feedline {

ClientSession::ClientSession(const Scope& scope, SessionOptions options,
                             const KernelRegistry& kernels)
    : scope_(scope), session_(Session::Create(scope.graph(), kernels, std::move(options))) {}

StatusOr<TensorList> ClientSession::Run(const OutputList& fetches) { return Run({}, fetches); }

StatusOr<TensorList> ClientSession::Run(const FeedList& feeds, const OutputList& fetches,
                                        const std::vector<Operation>& targets,
                                        const RunOptions& options) {
  FL_RETURN_IF_ERROR(status());
  Feeds named_feeds;
  for (const auto& [output, literal] : feeds) {
    FL_RETURN_IF_ERROR(CheckOwn(output.op(), "feed", named_feeds.size()));
    StatusOr<Tensor> value = literal.As(output.type());
    if (!value.ok()) return WithContext(value.status(), Cat("feed ", Quote(output.name())));
    named_feeds.emplace_back(output.name(), *std::move(value));
  }
  std::vector<std::string> fetch_names;
  for (const Output& fetch : fetches) {
    FL_RETURN_IF_ERROR(CheckOwn(fetch.op(), "fetch", fetch_names.size()));
    fetch_names.push_back(fetch.name());
  }
  std::vector<std::string> target_names;
  for (const Operation& target : targets) {
    FL_RETURN_IF_ERROR(CheckOwn(target, "target", target_names.size()));
    target_names.push_back(target.name());
  }
  return (*session_)->Run(named_feeds, std::move(fetch_names), std::move(target_names), options);
}

Status ClientSession::StartQueueRunners() {
  FL_RETURN_IF_ERROR(status());
  return (*session_)->StartQueueRunners();
}

StatusOr<std::string> ClientSession::Snapshot() {
  FL_RETURN_IF_ERROR(status());
  return (*session_)->Snapshot();
}

Status ClientSession::Restore(std::string_view snapshot) {
  FL_RETURN_IF_ERROR(status());
  return (*session_)->Restore(snapshot);
}

Status ClientSession::ResetContainer(std::string_view container) {
  FL_RETURN_IF_ERROR(status());
  return (*session_)->ResetContainer(container);
}

SessionStats ClientSession::Stats() {
  return session_.ok() ? (*session_)->Stats() : SessionStats();
}

void ClientSession::Close() {
  if (session_.ok()) (*session_)->Close();
}

Status ClientSession::status() const { return scope_.ok() ? session_.status() : scope_.status(); }

// A node of another graph could have the name of one in this graph.
Status ClientSession::CheckOwn(const Operation& operation, std::string_view role,
                               size_t position) const {
  if (operation.graph() == scope_.graph().get()) return OkStatus();
  return errors::InvalidArgument(role, ' ', position,
                                 operation.valid()
                                     ? " belongs to another graph"
                                     : " is unset, or past the end of a node's outputs");
}

}  // namespace feedline
