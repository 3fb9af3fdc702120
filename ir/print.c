// The graph as text: a line for each node, which says what it is, and then where it came from.
//
//   %7 = add %3, %6 : f32[4, 8]  # y, operator 2 (add), line 5
#include "ir/print.h"

#include <inttypes.h>

void scalar_print(Text *out, DType dtype, Scalar value) {
  if (dtype_is_float(dtype))
    text_format(out, "%.*g", dtype == DTYPE_F64 ? 17 : 9, value.real);
  else
    text_format(out, "%" PRId64, value.integer);
}

static void print_axes(Text *out, const Node *node) {
  const char *separator = "";
  text_put(out, node->op == OP_PERMUTE ? " order=[" : " axes=[");
  for (int axis = 0; axis < node->shape->rank; axis++) {
    if (node->op != OP_PERMUTE && !(node->as.axes >> axis & 1)) continue;
    text_format(out, "%s%d", separator, node->op == OP_PERMUTE ? node->as.order[axis] : axis);
    separator = ", ";
  }
  text_put(out, "]");
}

static void print_attributes(const Graph *graph, const Node *node, Text *out) {
  const Attributes *as = &node->as;
  switch (node->op) {
  case OP_INPUT: text_format(out, " %s", graph->inputs.items[as->port].name); break;
  case OP_SIZE: text_format(out, " %s", expr_string(out->arena, as->size)); break;
  case OP_RANDOM: text_format(out, " call=%d", as->call); break;
  case OP_CAST: text_put(out, as->implicit ? " implicit" : ""); break;
  case OP_UPDATE:
    text_format(out, " axis=%d by %s%s", as->update.axis, op_info(as->update.op)->name,
                as->update.slots == SLOTS_REPEAT ? " repeating" : "");
    break;
  case OP_SEGMENT_SUM: text_format(out, " axis=%d", as->segments.axis); break;
  case OP_PUT:
  case OP_PUT_ADD:
  case OP_CONCAT: text_format(out, " axis=%d", as->axis); break;
  case OP_CONSTANT:
    text_put(out, " ");
    scalar_print(out, node->dtype, as->constant);
    break;
  case OP_SLICE:
    text_format(out, " axis=%d start=%s step=%" PRId64, as->slice.axis,
                expr_string(out->arena, as->slice.start), as->slice.step);
    break;
  case OP_WINDOWS:
    text_format(out, " axis=%d step=%" PRId64, as->windows.axis, as->windows.step);
    break;
  case OP_STRIDED: text_format(out, " strides=%s", shape_string(out->arena, as->strides)); break;
  case OP_GATHER:
    text_format(out, " axis=%d%s", as->gather.axis, as->gather.has_fill ? " fill=" : "");
    if (as->gather.has_fill) scalar_print(out, node->dtype, as->gather.fill);
    break;
  default:
    if (node->op == OP_PERMUTE || op_is(node->op, CLASS_REDUCTION) ||
        op_is(node->op, CLASS_SELECTION))
      print_axes(out, node);
    if (op_is(node->op, CLASS_SCAN))
      text_format(out, " axis=%d%s", as->scan.axis, as->scan.backwards ? " backwards" : "");
    if (op_is(node->op, CLASS_ELEMENTWISE) && as->coarse) text_put(out, " coarse");
  }
}

static void print_node(const Graph *graph, const Node *node, Text *out) {
  text_format(out, "%%%d = %s", node->id, op_info(node->op)->name);
  for (int i = 0; i < node->arg_count; i++)
    text_format(out, "%s %%%d", i ? "," : "", node->args[i]->id);
  print_attributes(graph, node, out);
  text_format(out, " : %s%s", dtype_name(node->dtype), shape_string(out->arena, node->shape));
  if (node->origin)
    text_format(out, "  # %s%soperator %d (%s), line %d", node->name ? node->name : "",
                node->name ? ", " : "", node->origin->id, node->origin->name,
                span_line(node->origin->span));
  text_put(out, "\n");
}

void graph_print(const Graph *graph, Text *out) {
  ARRAY_EACH (dim, graph->dims) text_line(out, "dynamic dim %s = %" PRId64, dim->name, dim->tuned);
  ARRAY_EACH (needed, graph->requirements)
    text_line(out, "require %s >= 0", expr_string(out->arena, needed->size));
  ARRAY_EACH (node, graph->nodes) print_node(graph, *node, out);
  ARRAY_EACH (output, graph->outputs)
    text_line(out, "output %s = %%%d", output->name, output->node->id);
}
