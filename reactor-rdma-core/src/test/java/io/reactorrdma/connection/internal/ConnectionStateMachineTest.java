package io.reactorrdma.connection.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.connection.internal.ConnectionStateMachine.Input;
import io.reactorrdma.connection.internal.ConnectionStateMachine.State;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ConnectionStateMachineTest {
  private static final List<Input> ACTIVE =
      List.of(
          Input.RESOLVE,
          Input.ADDRESS_RESOLVED,
          Input.ROUTE_RESOLVED,
          Input.PREPARED,
          Input.HANDSHAKE,
          Input.ESTABLISHED);

  private static ConnectionStateMachine after(List<Input> inputs) {
    ConnectionStateMachine machine = new ConnectionStateMachine();
    inputs.forEach(machine::accept);
    return machine;
  }

  @Test
  void bothAClientAndARequestBecomeEstablished() {
    assertThat(after(ACTIVE).state()).isEqualTo(State.ESTABLISHED);
    assertThat(
            after(List.of(Input.ADOPT_REQUEST, Input.PREPARED, Input.HANDSHAKE, Input.ESTABLISHED))
                .state())
        .isEqualTo(State.ESTABLISHED);
  }

  @Test
  void theEndDrainsExactlyWhenAQueuePairMayHaveWork() {
    for (int steps = 0; steps <= ACTIVE.size(); steps++) {
      List<Input> past = ACTIVE.subList(0, steps);
      ConnectionStateMachine machine = after(past);

      assertThat(machine.accept(Input.END)).isTrue();

      assertThat(machine.state())
          .isEqualTo(past.contains(Input.PREPARED) ? State.DRAINING : State.RELEASING);
    }
  }

  @Test
  void fromEveryStateEveryInputMovesOnlyForwardAndTheEndStaysReachable() {
    Map<State, List<Input>> ways = new EnumMap<>(Map.of(State.NEW, List.of()));
    for (State state : State.values()) {
      for (Input input : Input.values()) {
        ConnectionStateMachine machine = after(ways.get(state));
        boolean moved = machine.accept(input);

        // No state is entered twice, so each outcome is reported once.
        assertThat(Integer.signum(machine.state().compareTo(state))).isEqualTo(moved ? 1 : 0);
        ways.putIfAbsent(
            machine.state(), Stream.concat(ways.get(state).stream(), Stream.of(input)).toList());
        if (moved && machine.state() == State.CLOSED) {
          assertThat(state).as("the only way to CLOSED").isEqualTo(State.RELEASING);
        }
        List.of(Input.END, Input.DRAINED, Input.RELEASED).forEach(machine::accept);
        assertThat(machine.state()).isEqualTo(State.CLOSED);
      }
    }
  }
}
