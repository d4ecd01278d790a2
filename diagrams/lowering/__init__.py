"""From a hierarchy of blocks to one symbolic hybrid system: flatten, check types, trace, order."""
