package io.reactorrdma.benchmarks;

import java.util.List;

/** How long to run. Each contender warms up once, and is then measured once in every round. */
record Plan(int rounds, long warmUpMs, long measureMs) {
  /** Returns this with its first fields replaced by the numbers given. */
  Plan overriddenBy(List<String> numbers) {
    return new Plan(
        numbers.isEmpty() ? rounds : Integer.parseInt(numbers.get(0)),
        numbers.size() < 2 ? warmUpMs : Long.parseLong(numbers.get(1)),
        numbers.size() < 3 ? measureMs : Long.parseLong(numbers.get(2)));
  }
}
