#include "feedline/readers/lmdb_file.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "feedline/base/bytes.h"
#include "feedline/io/stream/sniff.h"

namespace feedline::lmdb {
namespace {

// A number of type T at a fixed distance from some base.
template <typename T>
struct Field {
  ptrdiff_t offset;

  T In(std::string_view bytes, size_t base = 0) const {
    return Load<T>(bytes.data() + base + offset);
  }
};

// A page starts with its number. Format 3 has a transaction's number next, so the other fields
// count back from the header's end.
constexpr size_t kShortHeaderBytes = 16;
constexpr size_t kLongHeaderBytes = 24;
constexpr Field<uint64_t> kPageNumber{0};
constexpr Field<uint16_t> kItemBytes{-8};
constexpr Field<uint16_t> kPageFlags{-6};
constexpr Field<uint16_t> kSlotsEnd{-4};
constexpr Field<uint16_t> kSlot{0};
enum PageFlag { kBranch = 1, kLeaf = 2, kOverflow = 4, kMeta = 8, kPacked = 32 };
constexpr int kPageKinds = kBranch | kLeaf | kOverflow | kMeta;

// After the header of pages 0 and 1.
constexpr size_t kMetaBytes = 136;
constexpr Field<uint32_t> kMagic{0};
constexpr Field<uint32_t> kFormat{4};
constexpr Field<uint32_t> kPageBytes{24};
constexpr Field<uint16_t> kFileFlags{28};
constexpr size_t kFreeTreeOffset = 24;
constexpr size_t kMainTreeOffset = 72;
constexpr Field<uint64_t> kLastPage{120};
constexpr Field<uint64_t> kTransaction{128};
constexpr uint32_t kLmdbMagic = 0xbeefc0de;
constexpr uint16_t kEncrypted = 0x2000;

constexpr size_t kNodeHeaderBytes = 8;
constexpr Field<uint32_t> kValueBytes{0};  // In a branch, the low half of the child's number.
constexpr Field<uint16_t> kNodeFlags{4};   // In a branch, the high part of the child's number.
constexpr Field<uint16_t> kKeyBytes{6};
enum NodeFlag { kLarge = 1, kSubTree = 2, kDuplicates = 4 };

Status Damaged(uint64_t page, std::string_view fault) {
  return errors::DataLoss("LMDB page ", page, " is damaged: ", fault);
}

std::string_view View(const BufferPtr& buffer) { return {buffer->data(), buffer->size()}; }

}  // namespace

Tree Tree::Parse(std::string_view stored) {
  constexpr uint16_t kSortedDuplicates = 4;
  return {.item_bytes = Field<uint32_t>{0}.In(stored),
          .has_duplicates = (Field<uint16_t>{4}.In(stored) & kSortedDuplicates) != 0,
          .depth = Field<uint16_t>{6}.In(stored),
          .entries = Field<uint64_t>{32}.In(stored),
          .root = Field<uint64_t>{40}.In(stored)};
}

struct File::Meta {
  Tree free_pages;
  Tree main;
  uint64_t last_page;
  uint64_t transaction;
};

StatusOr<std::unique_ptr<File>> File::Open(std::unique_ptr<InputFile> input) {
  std::string head(kLongHeaderBytes + kMetaBytes, '\0');
  FL_ASSIGN_OR_RETURN(const size_t count, ReadFully(*input, 0, head));
  const std::string_view held = std::string_view(head).substr(0, count);
  if (const std::string_view wrapper = DescribeWrapper(held); !wrapper.empty()) {
    return errors::DataLoss("found ", wrapper);
  }
  if (count < head.size())
    return errors::DataLoss("the LMDB file is cut: it has ", count, " bytes");

  auto file = std::make_unique<File>(std::move(input));
  const bool is_long = kMagic.In(head, kShortHeaderBytes) != kLmdbMagic;
  const size_t header = file->header_bytes_ = is_long ? kLongHeaderBytes : kShortHeaderBytes;
  file->slot_base_ = is_long ? header : 0;
  file->key_alignment_ = is_long ? 2 : 1;
  if (kMagic.In(head, header) != kLmdbMagic) {
    const std::string_view content = DescribeContent(head);
    return errors::DataLoss("expected an LMDB file from a 64-bit little-endian machine, found ",
                            content.empty() ? "something else" : content);
  }
  if (kFormat.In(head, header) != (is_long ? 3U : 1U)) {
    return errors::Unimplemented("expected LMDB's data format 1 or 3, found ",
                                 kFormat.In(head, header));
  }
  if (is_long && (kFileFlags.In(head, header) & kEncrypted) != 0) {
    return errors::Unimplemented("the LMDB file is encrypted");
  }
  const uint64_t page_bytes = file->page_bytes_ = kPageBytes.In(head, header);
  if (!std::has_single_bit(page_bytes) || page_bytes < 256 || page_bytes > 65536) {
    return errors::DataLoss("the LMDB file gives the impossible page size ", page_bytes);
  }

  FL_ASSIGN_OR_RETURN(const Meta meta, file->ReadNewestMeta());
  if (meta.last_page >= INT64_MAX / page_bytes) return Damaged(0, "it counts too many pages");
  file->page_count_ = meta.last_page + 1;
  file->transaction_ = meta.transaction;
  file->main_ = meta.main;
  FL_RETURN_IF_ERROR(file->CheckAbsentPagesAreFree(meta.free_pages));
  return file;
}

StatusOr<File::Meta> File::ReadNewestMeta() {
  Meta newest{};
  std::string bytes(kMetaBytes, '\0');
  for (const uint64_t page : {0, 1}) {
    FL_RETURN_IF_ERROR(Read(page * page_bytes_ + header_bytes_, bytes));
    if (kMagic.In(bytes) != kLmdbMagic || kPageBytes.In(bytes) != page_bytes_) {
      return Damaged(page, "it is no meta page");
    }
    if (page > 0 && kTransaction.In(bytes) <= newest.transaction) break;
    newest = {Tree::Parse(bytes.substr(kFreeTreeOffset)),
              Tree::Parse(bytes.substr(kMainTreeOffset)), kLastPage.In(bytes),
              kTransaction.In(bytes)};
  }
  newest.free_pages.has_duplicates = false;  // Its flags are those of the file.
  return newest;
}

// Pages that one transaction takes and frees again are never written, so a sound file may end
// early.
Status File::CheckAbsentPagesAreFree(const Tree& free_pages) {
  const uint64_t size = input_->size().value_or(0);
  const uint64_t present = size / page_bytes_;
  if (present >= page_count_) return OkStatus();
  uint64_t absent_and_free = 0;
  const Status counted = [&]() -> Status {
    Walk walk(*this, free_pages);
    for (Entry entry;;) {
      FL_ASSIGN_OR_RETURN(const bool more, walk.Next(entry));
      if (!more) return OkStatus();
      std::string_view list = entry.value;
      BufferPtr owner;
      if (entry.large_value_page != Tree::kNoPage) {
        FL_ASSIGN_OR_RETURN(owner, ReadLargeValue(entry, list));
      }
      // A count, and that many page numbers.
      for (size_t i = 1; i < list.size() / 8 && i <= kPageNumber.In(list); ++i) {
        absent_and_free += kPageNumber.In(list, 8 * i) >= present ? 1 : 0;
      }
    }
  }();
  if (!absl::IsDataLoss(counted)) FL_RETURN_IF_ERROR(counted);
  if (counted.ok() && present + absent_and_free == page_count_) return OkStatus();
  return errors::DataLoss("the LMDB file is cut: expected pages 0 to ", page_count_ - 1, " of ",
                          page_bytes_, " bytes each, found ", size, " bytes");
}

StatusOr<Tree> File::ChooseDatabase() {
  if (main_.entries != 1) return main_;
  Walk walk(*this, main_);
  Entry only;
  FL_RETURN_IF_ERROR(walk.Next(only).status());
  if (!only.is_database) return main_;
  const Tree named = Tree::Parse(only.value);
  FL_RETURN_IF_ERROR(walk.Next(only).status());
  return named;
}

StatusOr<BufferPtr> File::ReadLargeValue(const Entry& entry, std::string_view& value) {
  FL_ASSIGN_OR_RETURN(BufferPtr pages,
                      ReadPages(entry.large_value_page, header_bytes_ + entry.value_bytes));
  if ((kPageFlags.In(View(pages), header_bytes_) & kPageKinds) != kOverflow) {
    return Damaged(entry.large_value_page, "it does not start a large value");
  }
  value = View(pages).substr(header_bytes_);
  return pages;
}

uint64_t File::OffsetOf(std::string_view bytes, const Buffer& pages) const {
  return kPageNumber.In({pages.data(), pages.size()}) * page_bytes_ + (bytes.data() - pages.data());
}

// The pages of the last two transactions are never reused.
Status File::CheckNotOverwritten() {
  FL_ASSIGN_OR_RETURN(const Meta now, ReadNewestMeta());
  if (now.transaction - transaction_ < 2) return OkStatus();
  return errors::DataLoss("the LMDB file was written to while it was read");
}

StatusOr<BufferPtr> File::ReadPages(uint64_t number, uint64_t bytes) {
  const uint64_t size = input_->size().value_or(0);
  if (number >= std::min(page_count_, size / page_bytes_) || bytes > size - number * page_bytes_) {
    return errors::DataLoss("the LMDB file is damaged: it points past its end, at page ", number);
  }
  FL_RETURN_IF_ERROR(CheckLimit(Limit::kRecordBytes,
                                bytes > page_bytes_ ? bytes - header_bytes_ : 0, "the value"));
  FL_ASSIGN_OR_RETURN(BufferPtr pages, Buffer::Allocate(bytes));
  FL_RETURN_IF_ERROR(Read(number * page_bytes_, {pages->data(), pages->size()}));
  if (kPageNumber.In(View(pages)) != number) return Damaged(number, "it has another's number");
  return pages;
}

// Neighbours in a tree are mostly neighbours in the file, so a store is not asked for single pages.
Status File::Read(uint64_t offset, std::span<char> out) {
  constexpr uint64_t kWindowBytes = 1 << 20;
  constexpr size_t kMostWindows = 16;
  const uint64_t size = input_->size().value_or(0);
  const uint64_t start = offset / kWindowBytes * kWindowBytes;
  if (input_->preferred_read_bytes() == 0 ||
      offset + out.size() > std::min(size, start + kWindowBytes)) {
    return ReadDirectly(offset, out);
  }
  auto window = std::ranges::find(windows_, start, &Window::offset);
  if (window == windows_.end()) {
    FL_ASSIGN_OR_RETURN(BufferPtr bytes, Buffer::Allocate(std::min(kWindowBytes, size - start)));
    FL_RETURN_IF_ERROR(ReadDirectly(start, {bytes->data(), bytes->size()}));
    if (windows_.size() == kMostWindows) windows_.pop_back();
    windows_.push_front({start, std::move(bytes)});
    window = windows_.begin();
  }
  View(window->bytes).copy(out.data(), out.size(), offset - start);
  return OkStatus();
}

Status File::ReadDirectly(uint64_t offset, std::span<char> out) {
  input_->ExpectEnd(offset + out.size());
  FL_ASSIGN_OR_RETURN(const size_t count, ReadFully(*input_, offset, out));
  if (count == out.size()) return OkStatus();
  return errors::DataLoss("the LMDB file is cut: expected at least ", offset + out.size(),
                          " bytes");
}

struct Walk::Node {
  uint32_t value_bytes;
  uint16_t flags;
  std::string_view key;
  std::string_view rest;  // Of the page, from the value on.
};

Walk::Walk(File& file, const Tree& tree) : file_(file), tree_(tree) {}

StatusOr<bool> Walk::Next(Entry& entry) {
  if (!started_ && tree_.root != Tree::kNoPage) FL_RETURN_IF_ERROR(Descend(tree_.root));
  started_ = true;
  while (!path_.empty()) {
    Page& page = path_.back();
    if (values_ != nullptr) {
      FL_ASSIGN_OR_RETURN(const bool more, values_->Next(entry));
      if (more) {
        entry = {key_, &page.owner, entry.key, entry.key_owner, entry.key.size()};
        ++entries_seen_;
        return true;
      }
      values_ = nullptr;
    } else if (page.next == page.count) {
      path_.pop_back();
    } else if (std::ssize(path_) < tree_.depth) {
      FL_ASSIGN_OR_RETURN(const Node node, NodeAt(page));
      FL_RETURN_IF_ERROR(Descend(node.value_bytes | uint64_t{node.flags} << 32));
      ++path_[path_.size() - 2].next;
    } else {
      FL_RETURN_IF_ERROR(TakeFromLeaf(page, entry));
      if (values_ != nullptr) continue;
      ++entries_seen_;
      return true;
    }
  }
  if (entries_seen_ == tree_.entries) return false;
  return errors::DataLoss("the LMDB file is damaged: expected ", tree_.entries,
                          " entries in a tree, found ", entries_seen_);
}

Status Walk::Descend(uint64_t number) {
  constexpr int kDeepest = 32;
  if (tree_.depth < 1 || tree_.depth > kDeepest) return Damaged(number, "its depth is impossible");
  if (pages_seen_ > file_.input_->size().value_or(0) / file_.page_bytes_) {
    return Damaged(number, "its tree leads to some pages twice");
  }
  FL_ASSIGN_OR_RETURN(const BufferPtr bytes, file_.ReadPages(number, file_.page_bytes_));
  ++pages_seen_;
  return Push({bytes, View(bytes), number});
}

Status Walk::Push(Page page) {
  const size_t header = file_.header_bytes_;
  const int flags = kPageFlags.In(page.bytes, header);
  const size_t slots_end = file_.slot_base_ + kSlotsEnd.In(page.bytes, header);
  const bool is_leaf = std::ssize(path_) + 1 == tree_.depth;
  if ((flags & kPageKinds) != (is_leaf ? kLeaf : kBranch) || slots_end < header + 2) {
    return Damaged(page.number, "its header is wrong");
  }
  page.count = (slots_end - header) / 2;
  page.is_packed = is_leaf && (flags & kPacked) != 0;
  const uint64_t each = page.is_packed ? tree_.item_bytes : 2;
  if (each == 0 || header + page.count * each > page.bytes.size()) {
    return Damaged(page.number, "it counts more keys than it can hold");
  }
  path_.push_back(std::move(page));
  return OkStatus();
}

StatusOr<Walk::Node> Walk::NodeAt(const Page& page) const {
  const size_t header = file_.header_bytes_;
  const size_t at = file_.slot_base_ + kSlot.In(page.bytes, header + 2 * page.next);
  if (at < header + 2 * page.count || at % 2 != 0 || at + kNodeHeaderBytes > page.bytes.size()) {
    return Damaged(page.number, "a key lies outside it");
  }
  const std::string_view rest = page.bytes.substr(at + kNodeHeaderBytes);
  const size_t key_bytes = kKeyBytes.In(page.bytes, at);
  const size_t key_room = key_bytes + key_bytes % file_.key_alignment_;
  if (key_room > rest.size()) return Damaged(page.number, "a key lies outside it");
  return Node{kValueBytes.In(page.bytes, at), kNodeFlags.In(page.bytes, at),
              rest.substr(0, key_bytes), rest.substr(key_room)};
}

Status Walk::TakeFromLeaf(Page& leaf, Entry& entry) {
  entry = {.key_owner = &leaf.owner, .value_owner = &leaf.owner};
  if (leaf.is_packed) {
    const size_t size = tree_.item_bytes;
    entry.key = leaf.bytes.substr(file_.header_bytes_ + leaf.next++ * size, size);
    return OkStatus();
  }
  FL_ASSIGN_OR_RETURN(const Node node, NodeAt(leaf));
  ++leaf.next;
  const size_t stored = node.flags == kLarge ? sizeof(uint64_t) : node.value_bytes;
  if (stored > node.rest.size()) return Damaged(leaf.number, "a value lies outside it");
  const std::string_view value = node.rest.substr(0, stored);
  entry.key = node.key;
  entry.value_bytes = node.value_bytes;
  if (node.flags == 0) {
    entry.value = value;
  } else if (node.flags == kLarge && kPageNumber.In(value) != Tree::kNoPage) {
    entry.large_value_page = kPageNumber.In(value);
  } else if (node.flags == kSubTree && stored == Tree::kStoredBytes) {
    entry.value = value;
    entry.is_database = true;
  } else {
    return StartValues(leaf, node, value);
  }
  return OkStatus();
}

Status Walk::StartValues(const Page& leaf, const Node& node, std::string_view stored) {
  const size_t header = file_.header_bytes_;
  const bool is_tree =
      node.flags == (kDuplicates | kSubTree) && stored.size() == Tree::kStoredBytes;
  const bool is_small_page = node.flags == kDuplicates && stored.size() >= header;
  if (!tree_.has_duplicates || !(is_tree || is_small_page)) {
    return Damaged(leaf.number, "a key has impossible flags");
  }
  Tree tree =
      is_tree ? Tree::Parse(stored) : Tree{.item_bytes = kItemBytes.In(stored, header), .depth = 1};
  tree.has_duplicates = false;
  auto values = std::make_unique<Walk>(file_, tree);
  if (is_small_page) {
    FL_RETURN_IF_ERROR(values->Push({leaf.owner, stored, leaf.number}));
    values->tree_.entries = values->path_.back().count;
  }
  key_ = node.key;
  values_ = std::move(values);
  return OkStatus();
}

}  // namespace feedline::lmdb
