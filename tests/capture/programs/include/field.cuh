#pragma once

struct Field {
  float* values;
  int count;
};
