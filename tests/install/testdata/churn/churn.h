/* Collects while several threads allocate, and exits if live data was harmed or
 * no memory was reused. Threads may call it at the same time. */
void churn(void);

void report_success(void);
