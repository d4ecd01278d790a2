/* FMI 2.0 over the scheduler. This file includes the rest of the layer, and comes after the definitions of
   bt_model, bt_tangent and `description`. */

#define MODEL(r) (&bt_model)
#include "scheduler.c"

#include "fmi_instance.c"

#include "fmi_values.c"

#include "fmi_cosimulation.c"
#include "fmi_exchange.c"
#include "fmi_saving.c"
