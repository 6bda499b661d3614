/**
 * An application that knows nothing of RDMA but the name of one bean, and a program that rolls it
 * out.
 */
@NullMarked
package fleet;

import org.jspecify.annotations.NullMarked;
