package io.reactorrdma.verbs.internal;

import java.net.InetAddress;
import java.util.Arrays;

/**
 * An IP address at which one of this host's devices can be reached. Immutable.
 *
 * @param device the device's name, such as {@code mlx5_0}
 * @param prefixLength how many leading bits of the address name its subnet
 * @param numaNode the NUMA node of the device, or -1 if it has none
 */
public record Card(String device, InetAddress address, int prefixLength, int numaNode) {
  /** Returns whether another address is in this one's subnet. */
  public boolean sharesSubnetWith(InetAddress other) {
    byte[] own = address.getAddress();
    byte[] theirs = other.getAddress();
    int first = Arrays.mismatch(own, theirs);
    return own.length == theirs.length
        && (first < 0
            || 8 * first + Integer.numberOfLeadingZeros(((own[first] ^ theirs[first]) & 0xff) << 24)
                >= prefixLength);
  }
}
