// The parts of std::list, std::map, std::set and std::valarray that libstdc++ keeps to itself.
#include <list>
#include <map>
#include <utility>
#include <valarray>

namespace {

using ListNode = std::__detail::_List_node_base;

void link(ListNode *first, ListNode *second) {
  first->_M_next = second;
  second->_M_prev = first;
}

/// Puts `head` in the place of `old` in a ring that ran from `first` round to `last`.
void adoptRing(ListNode *head, const ListNode *old, ListNode *first, ListNode *last) {
  link(head, first == old ? head : first);
  link(last == old ? head : last, head);
}

size_t productOf(const std::valarray<size_t> &sizes) {
  size_t product = 1;
  for (size_t size : sizes)
    product *= size;
  return product;
}

using Node = std::_Rb_tree_node_base;

/// A red-black tree. Its header's parent is the root, and the header's children are the extremes. A
/// side is false for left and true for right.
class Tree {
public:
  explicit Tree(Node &header) : header(header) {}

  void insert(Node *node, Node *parent, bool side) {
    *node = {std::_S_red, parent, nullptr, nullptr};
    if (parent == &header) {
      header._M_parent = header._M_left = header._M_right = node;
    } else {
      child(parent, side) = node;
      if (child(&header, side) == parent)
        child(&header, side) = node;
    }
    while (node != root() && isRed(node->_M_parent))
      node = mendDoubleRed(node);
    root()->_M_color = std::_S_black;
  }

  void erase(Node *node) {
    for (bool side : {false, true})
      if (child(&header, side) == node)
        child(&header, side) =
            child(node, !side) ? extreme(child(node, !side), side) : node->_M_parent;

    // The node that leaves its place has at most one child, which takes it.
    Node *leaving = node->_M_left && node->_M_right ? extreme(node->_M_right, false) : node;
    Node *heir = leaving->_M_left ? leaving->_M_left : leaving->_M_right;
    Node *parent = leaving->_M_parent == node ? leaving : leaving->_M_parent;
    bool lostBlack = !isRed(leaving);
    replace(leaving, heir);
    if (leaving != node) {
      replace(node, leaving);
      leaving->_M_color = node->_M_color;
      for (bool side : {false, true})
        attach(leaving, side, child(node, side));
    }
    if (lostBlack)
      mendMissingBlack(heir, parent);
  }

private:
  static Node *&child(Node *node, bool side) { return side ? node->_M_right : node->_M_left; }
  static bool isRed(const Node *node) { return node && node->_M_color == std::_S_red; }
  static bool sideOf(const Node *node) { return node->_M_parent->_M_right == node; }
  Node *&root() { return header._M_parent; }

  static Node *extreme(Node *node, bool side) {
    while (child(node, side))
      node = child(node, side);
    return node;
  }

  static void attach(Node *parent, bool side, Node *node) {
    child(parent, side) = node;
    if (node)
      node->_M_parent = parent;
  }

  void replace(Node *old, Node *node) {
    (old == root() ? root() : child(old->_M_parent, sideOf(old))) = node;
    if (node)
      node->_M_parent = old->_M_parent;
  }

  /// Rotates a node above its parent, and swaps their colours.
  void lift(Node *node) {
    Node *parent = node->_M_parent;
    bool side = sideOf(node);
    replace(parent, node);
    attach(parent, side, child(node, !side));
    attach(node, !side, parent);
    std::swap(node->_M_color, parent->_M_color);
  }

  /// A node and its parent are red. Returns the node that may now have that fault.
  Node *mendDoubleRed(Node *node) {
    Node *parent = node->_M_parent, *grandparent = parent->_M_parent;
    if (Node *uncle = child(grandparent, !sideOf(parent)); isRed(uncle)) {
      parent->_M_color = uncle->_M_color = std::_S_black;
      grandparent->_M_color = std::_S_red;
      return grandparent;
    }
    if (sideOf(node) != sideOf(parent))
      lift(parent = node);
    lift(parent);
    return root();
  }

  /// The paths through a node, which may be null, are one black short.
  void mendMissingBlack(Node *node, Node *parent) {
    while (node != root() && !isRed(node)) {
      bool far = parent->_M_left == node;
      if (isRed(child(parent, far)))
        lift(child(parent, far));
      Node *sibling = child(parent, far);
      if (isRed(sibling->_M_left) || isRed(sibling->_M_right)) {
        if (!isRed(child(sibling, far)))
          lift(sibling = child(sibling, !far));
        lift(sibling);
        node = child(sibling, far);
        break;
      }
      sibling->_M_color = std::_S_red;
      node = std::exchange(parent, parent->_M_parent);
    }
    if (node)
      node->_M_color = std::_S_black;
  }

  Node &header;
};

} // namespace

namespace std {

void __detail::_List_node_base::_M_hook(_List_node_base *const next) noexcept {
  ::link(next->_M_prev, this);
  ::link(this, next);
}

void __detail::_List_node_base::_M_unhook() noexcept { ::link(_M_prev, _M_next); }

void __detail::_List_node_base::_M_transfer(_List_node_base *const begin,
                                            _List_node_base *const end) noexcept {
  if (this == end)
    return;
  _List_node_base *last = end->_M_prev;
  ::link(begin->_M_prev, end);
  ::link(_M_prev, begin);
  ::link(last, this);
}

void __detail::_List_node_base::_M_reverse() noexcept {
  _List_node_base *node = this;
  do
    std::swap(node->_M_next, node->_M_prev);
  while ((node = node->_M_prev) != this);
}

void __detail::_List_node_base::swap(_List_node_base &a, _List_node_base &b) noexcept {
  _List_node_base *first = a._M_next, *last = a._M_prev;
  adoptRing(&a, &b, b._M_next, b._M_prev);
  adoptRing(&b, &a, first, last);
}

void _Rb_tree_insert_and_rebalance(const bool left, Node *node, Node *parent,
                                   Node &header) throw() {
  Tree(header).insert(node, parent, !left);
}

Node *_Rb_tree_rebalance_for_erase(Node *const node, Node &header) throw() {
  Tree(header).erase(node);
  return node;
}

gslice::_Indexer::_Indexer(size_t start, const valarray<size_t> &sizes,
                           const valarray<size_t> &strides)
    : _M_count(1), _M_start(start), _M_size(sizes), _M_stride(strides),
      _M_index(sizes.size() ? productOf(sizes) : 0) {
  for (size_t i = 0; i < _M_index.size(); ++i) {
    _M_index[i] = start;
    for (size_t rest = i, axis = sizes.size(); axis--; rest /= sizes[axis])
      _M_index[i] += rest % sizes[axis] * strides[axis];
  }
}

} // namespace std
