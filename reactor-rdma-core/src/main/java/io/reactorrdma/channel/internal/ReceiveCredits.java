package io.reactorrdma.channel.internal;

/**
 * The arithmetic of counted receives, for a device on which a message that finds no receive ends
 * the connection. Each message spends one credit, and gives back those of the receives that its
 * sender has posted again.
 *
 * <p>The last credit is spent only on a message that gives back half of the sender's receives. So
 * an end that has no credit has always just given the other enough to answer, and no exchange of
 * credits alone can go on for ever.
 */
final class ReceiveCredits {
  /** With fewer receives, that rule would leave no credit for data. */
  static final int FEWEST = 4;

  private final int ownReceives;
  private final int peerReceives;
  private int credit;
  private int owed;

  ReceiveCredits(int ownReceives, int peerReceives) {
    this.ownReceives = ownReceives;
    this.peerReceives = peerReceives;
    this.credit = peerReceives;
  }

  /** Returns whether any message may be sent. */
  boolean allowsMessage() {
    return credit > 1;
  }

  /** Returns whether a message that gives credit back is due and may be sent, news or none. */
  boolean mustGiveBack() {
    return credit > 0 && 2 * owed >= ownReceives;
  }

  void spend() {
    credit--;
  }

  void reposted(int receives) {
    owed += receives;
  }

  /** Returns how many credits the message that is being made gives back. */
  int giveBack() {
    int given = owed;
    owed = 0;
    return given;
  }

  /** Takes credits, which are unsigned, and returns false if that many had not been spent. */
  boolean take(int given) {
    if (Integer.toUnsignedLong(given) > peerReceives - credit) {
      return false;
    }
    credit += given;
    return true;
  }
}
