// What a group's launches are made of, in the user's terms: operators, values spared, FLOPs, a
// name.
#ifndef FUSEC_PASSES_CREDITS_H
#define FUSEC_PASSES_CREDITS_H

#include "passes/outline.h"

typedef struct {
  Planner *planner;
  Outline *outline;
  bool *counted; // By node: its FLOPs have been given to a launch.
} Creditor;

// The plan's launches from `first` on are those of these roots.
void credit_launches(Creditor *creditor, Nodes roots, Plan *plan, int first);

#endif
