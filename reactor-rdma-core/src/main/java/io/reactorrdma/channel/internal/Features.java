package io.reactorrdma.channel.internal;

import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;

/**
 * One end's part in the feature exchange, by which two of our own ends agree on a sliding window.
 *
 * <pre>
 * client                                     server
 *    --&gt; GetServerFeature(select 0x5252)
 *    &lt;-- GetServerFeature(select 0x5252, features 1)     Valkey answers 0, and that is the end
 *    --&gt; SetClientFeature(select 0x5252, features 1)
 * </pre>
 */
final class Features {
  /** A page of feature bits of our own, far from the first ones, which are Valkey's to assign. */
  static final int PAGE = 0x5252;

  static final long SLIDING_WINDOW = 1;
  static final int MAX_UNANSWERED = 16;

  private enum Step {
    IDLE,
    MUST_ASK,
    ASKED,
    MUST_CHOOSE,
    SLIDING,
    DECLINED
  }

  private final boolean server;
  private final ArrayDeque<Integer> questions = new ArrayDeque<>(0);
  private Step step;

  Features(boolean server, boolean wanted) {
    this.server = server;
    this.step = wanted ? Step.IDLE : Step.DECLINED;
  }

  /** Returns whether renewals may be sent, and may arrive. */
  boolean isSliding() {
    return step == Step.SLIDING;
  }

  /** A client asks only now, so a short connection is exactly as it is with Valkey's own client. */
  void onWindowUsedUp() {
    if (!server && step == Step.IDLE) {
      step = Step.MUST_ASK;
    }
  }

  /** Takes a GetServerFeature, and returns false if too many await an answer. */
  boolean onGet(int select, long features) {
    if (server) {
      return questions.size() < MAX_UNANSWERED && questions.add(select);
    }
    if (step == Step.ASKED && select == PAGE) {
      step = (features & SLIDING_WINDOW) == 0 ? Step.DECLINED : Step.MUST_CHOOSE;
    }
    return true;
  }

  /** Takes a SetClientFeature. Only what has been offered can be chosen. */
  void onSet(int select, long features) {
    if (server && step == Step.ASKED && select == PAGE && (features & SLIDING_WINDOW) != 0) {
      step = Step.SLIDING;
    }
  }

  boolean hasMessage() {
    return step == Step.MUST_ASK || step == Step.MUST_CHOOSE || !questions.isEmpty();
  }

  /** Writes the next message, which must then be sent. */
  void putMessage(ByteBuf out, int at) {
    if (server) {
      int select = questions.remove();
      boolean offers = select == PAGE && step != Step.DECLINED;
      step = offers && step == Step.IDLE ? Step.ASKED : step;
      ControlMessage.putFeatures(
          out, at, ControlMessage.GET_SERVER_FEATURE, select, offers ? SLIDING_WINDOW : 0);
    } else if (step == Step.MUST_ASK) {
      step = Step.ASKED;
      ControlMessage.putFeatures(out, at, ControlMessage.GET_SERVER_FEATURE, PAGE, 0);
    } else {
      step = Step.SLIDING;
      ControlMessage.putFeatures(out, at, ControlMessage.SET_CLIENT_FEATURE, PAGE, SLIDING_WINDOW);
    }
  }
}
