package io.reactorrdma.client.resp.internal;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class RetryBudgetTest {
  private final RetryBudget budget = new RetryBudget();

  @Test
  void tenCallsEarnOneRetryAndAThousandAreSaved() {
    assertThat(retriesAfter(0)).isEqualTo(1000);
    assertThat(retriesAfter(9)).isZero();
    assertThat(retriesAfter(21)).isEqualTo(3);
    assertThat(retriesAfter(50_000)).isEqualTo(1000);
  }

  private int retriesAfter(int calls) {
    for (int i = 0; i < calls; i++) {
      budget.onCall();
    }
    int retries = 0;
    while (budget.trySpend()) {
      retries++;
    }
    return retries;
  }
}
