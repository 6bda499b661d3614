package io.reactorrdma.verbs.disni.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.ibm.disni.RdmaActiveEndpoint;
import com.ibm.disni.RdmaActiveEndpointGroup;
import com.ibm.disni.RdmaServerEndpoint;
import com.ibm.disni.verbs.IbvMr;
import com.ibm.disni.verbs.IbvRecvWR;
import com.ibm.disni.verbs.IbvSendWR;
import com.ibm.disni.verbs.IbvSge;
import com.ibm.disni.verbs.IbvWC;
import com.ibm.disni.verbs.RdmaCmId;
import io.reactorrdma.verbs.disni.Disni;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.LinkedList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedTransferQueue;

/** Sends a message and reads remote memory with nothing but DiSNI's own API, on our library. */
final class DisniOnlyProgram extends RdmaActiveEndpoint {
  private final BlockingQueue<Integer> statuses = new LinkedTransferQueue<>();
  private final ByteBuffer buffer = ByteBuffer.allocateDirect(64);
  private IbvMr region;

  private DisniOnlyProgram(
      RdmaActiveEndpointGroup<DisniOnlyProgram> group, RdmaCmId id, boolean server)
      throws IOException {
    super(group, id, server);
  }

  @Override
  protected synchronized void init() throws IOException {
    region = registerMemory(buffer).execute().free().getMr();
    IbvRecvWR receive = new IbvRecvWR();
    receive.setSg_list(buffers(0, 32));
    postRecv(List.of(receive)).execute().free();
  }

  @Override
  public void dispatchCqEvent(IbvWC completion) {
    statuses.add(completion.getStatus());
  }

  @SuppressWarnings({"JdkObsolete", "NonApiType"}) // DiSNI asks for a LinkedList.
  private LinkedList<IbvSge> buffers(int offset, int length) {
    IbvSge range = new IbvSge();
    range.setAddr(region.getAddr() + offset);
    range.setLength(length);
    range.setLkey(region.getLkey());
    return new LinkedList<>(List.of(range));
  }

  private void post(int opcode, int offset, IbvMr remote) throws Exception {
    IbvSendWR request = new IbvSendWR();
    request.setOpcode(opcode);
    request.setSend_flags(IbvSendWR.IBV_SEND_SIGNALED);
    request.setSg_list(buffers(offset, 5));
    request.getRdma().setRemote_addr(remote.getAddr());
    request.getRdma().setRkey(remote.getRkey());
    postSend(List.of(request)).execute().free();
    System.out.println("status " + statuses.take());
  }

  private String text(int offset) {
    return UTF_8.decode(buffer.slice(offset, 5)).toString();
  }

  public static void main(String[] arguments) throws Exception {
    Disni.load();
    RdmaActiveEndpointGroup<DisniOnlyProgram> group =
        new RdmaActiveEndpointGroup<>(100, false, 16, 1, 64);
    group.init((id, server) -> new DisniOnlyProgram(group, id, server));
    RdmaServerEndpoint<DisniOnlyProgram> listener = group.createServerEndpoint();
    InetSocketAddress address = new InetSocketAddress(arguments[0], 19_191);
    listener.bind(address, 10);
    java.util.concurrent.FutureTask<DisniOnlyProgram> accepted =
        new java.util.concurrent.FutureTask<>(listener::accept);
    new Thread(accepted).start();

    DisniOnlyProgram client = group.createEndpoint();
    client.connect(address, 5000);
    DisniOnlyProgram server = accepted.get();
    client.buffer.put(32, "hello".getBytes(UTF_8));
    client.post(IbvSendWR.IBV_WR_SEND, 32, server.region);
    server.statuses.take();
    client.post(IbvSendWR.IBV_WR_RDMA_READ, 48, server.region);

    System.out.println(
        "received "
            + server.text(0)
            + ", read "
            + client.text(48)
            + " from "
            + client.getDstAddr());
    client.close();
    System.out.println("closed");
    System.exit(0);
  }
}
