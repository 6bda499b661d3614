package io.reactorrdma.connection.internal;

import io.reactorrdma.verbs.CmEventType;

/**
 * The life of a connection, as a table with no I/O. Whatever the inputs, it asks for the release of
 * the resources once and reports the end once.
 *
 * <pre>
 * NEW - RESOLVING_ADDRESS - RESOLVING_ROUTE - PREPARING - READY - HANDSHAKING - ESTABLISHED
 *  \_________________ a request ______________/
 *
 * the end, before READY:  RELEASING - CLOSED
 * the end, from READY on: DRAINING - RELEASING - CLOSED
 * </pre>
 */
final class ConnectionStateMachine {
  enum State {
    NEW,
    RESOLVING_ADDRESS,
    RESOLVING_ROUTE,
    PREPARING,
    READY,
    HANDSHAKING,
    ESTABLISHED,
    DRAINING,
    RELEASING,
    CLOSED
  }

  enum Input {
    RESOLVE,
    ADOPT_REQUEST,
    ADDRESS_RESOLVED,
    ROUTE_RESOLVED,
    PREPARED,
    HANDSHAKE,
    ESTABLISHED,
    /** Close, cancel, timeout, reject, disconnect or any failure. */
    END,
    DRAINED,
    RELEASED,
    /** An event that changes nothing. */
    NOTICE;

    static Input of(CmEventType event) {
      return switch (event) {
        case ADDRESS_RESOLVED -> ADDRESS_RESOLVED;
        case ROUTE_RESOLVED -> ROUTE_RESOLVED;
        case ESTABLISHED -> ESTABLISHED;
        case ADDRESS_ERROR,
            ROUTE_ERROR,
            CONNECT_ERROR,
            UNREACHABLE,
            REJECTED,
            DISCONNECTED,
            DEVICE_REMOVAL,
            ADDRESS_CHANGE,
            TIMEWAIT_EXIT ->
            END;
        case CONNECT_REQUEST, CONNECT_RESPONSE, MULTICAST_JOIN, MULTICAST_ERROR -> NOTICE;
      };
    }
  }

  private State state = State.NEW;

  State state() {
    return state;
  }

  /** Returns whether the end has begun. */
  boolean isEnding() {
    return state == State.DRAINING || isReleasing();
  }

  /** Returns whether the end has gone so far that no completion is taken any more. */
  boolean isReleasing() {
    return state == State.RELEASING || state == State.CLOSED;
  }

  /** Returns whether the input moved it. If so the caller does the work of the new state. */
  boolean accept(Input input) {
    State before = state;
    state = next(input);
    return state != before;
  }

  private State next(Input input) {
    return switch (input) {
      case RESOLVE -> step(State.NEW, State.RESOLVING_ADDRESS);
      case ADOPT_REQUEST -> step(State.NEW, State.PREPARING);
      case ADDRESS_RESOLVED -> step(State.RESOLVING_ADDRESS, State.RESOLVING_ROUTE);
      case ROUTE_RESOLVED -> step(State.RESOLVING_ROUTE, State.PREPARING);
      case PREPARED -> step(State.PREPARING, State.READY);
      case HANDSHAKE -> step(State.READY, State.HANDSHAKING);
      case ESTABLISHED -> step(State.HANDSHAKING, State.ESTABLISHED);
      case DRAINED -> step(State.DRAINING, State.RELEASING);
      case RELEASED -> step(State.RELEASING, State.CLOSED);
      case NOTICE -> state;
      case END ->
          switch (state) {
            case NEW, RESOLVING_ADDRESS, RESOLVING_ROUTE, PREPARING -> State.RELEASING;
            case READY, HANDSHAKING, ESTABLISHED -> State.DRAINING;
            case DRAINING, RELEASING, CLOSED -> state;
          };
    };
  }

  private State step(State from, State to) {
    return state == from ? to : state;
  }
}
