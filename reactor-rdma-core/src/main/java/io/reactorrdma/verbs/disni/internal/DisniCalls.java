package io.reactorrdma.verbs.disni.internal;

import com.ibm.disni.verbs.IbvCQ;
import com.ibm.disni.verbs.IbvCompChannel;
import com.ibm.disni.verbs.IbvPd;
import com.ibm.disni.verbs.RdmaCmId;
import com.ibm.disni.verbs.RdmaEventChannel;
import com.ibm.disni.verbs.RdmaVerbs;
import com.ibm.disni.verbs.impl.NatCmaIdPrivate;
import com.ibm.disni.verbs.impl.NatIbvContext;
import com.ibm.disni.verbs.impl.NatIbvMr;
import com.ibm.disni.verbs.impl.NatObject;
import java.io.IOException;
import java.util.concurrent.Callable;

/** Carries the verbs out with DiSNI's objects. Only the private copy of this class is ever run. */
public final class DisniCalls implements DisniVerbs {
  private record Made(Object object, Callable<Integer> destroyer) implements Handle {
    @Override
    public long address() {
      return ((NatObject) object).getObjId();
    }

    @Override
    public int destroy() throws Exception {
      return destroyer.call();
    }
  }

  private record Adopted(RdmaCmId id) implements Id {
    @Override
    public void resolveRoute(int timeoutMs) throws IOException {
      id.resolveRoute(timeoutMs);
    }

    @Override
    public int disconnect() throws IOException {
      // Its result is dropped: it fails only when there is no connection to end.
      id.disconnect();
      return 0;
    }

    @Override
    public int destroy() throws IOException {
      return id.destroyId();
    }
  }

  /** Has DiSNI load its library and check it. */
  public DisniCalls() throws IOException {
    RdmaVerbs.open();
  }

  @Override
  public Handle createEventChannel() throws IOException {
    RdmaEventChannel channel = RdmaEventChannel.createEventChannel();
    return new Made(channel, channel::destroyEventChannel);
  }

  @Override
  public Id adoptId(Handle eventChannel, long id) throws IOException {
    return new Adopted(
        new NatCmaIdPrivate(id, (RdmaEventChannel) ((Made) eventChannel).object(), null));
  }

  @Override
  public Handle allocateDomain(long context) throws IOException {
    IbvPd domain = new NatIbvContext(context, null).allocPd();
    return new Made(domain, domain::deallocPd);
  }

  @Override
  public Handle createCompletionChannel(long context) throws IOException {
    IbvCompChannel channel = new NatIbvContext(context, null).createCompChannel();
    return new Made(channel, channel::destroyCompChannel);
  }

  @Override
  public Handle createCompletionQueue(long context, Handle channel, int entries, int vector)
      throws IOException {
    IbvCQ queue =
        new NatIbvContext(context, null)
            .createCQ((IbvCompChannel) ((Made) channel).object(), entries, vector);
    return new Made(queue, queue::destroyCQ);
  }

  @Override
  public int deregister(long region) throws IOException {
    new NatIbvMr(region, null, 0, 0, 0, 0, 0, 0).deregMr().execute().free();
    return 0;
  }
}
