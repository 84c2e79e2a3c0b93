#include "churn/churn.h"

int main(void) {
  churn();
  report_success();
  return 0;
}
