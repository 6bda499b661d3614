/**
 * Configures reactor-rdma in a Spring Boot application. Nothing starts until a {@code reactor.rdma}
 * property asks. This package holds what an application sees: the annotations, the customizers, the
 * properties and the bean definitions. The packages under {@code internal} hold how each feature
 * works.
 */
@NullMarked
package io.reactorrdma.spring;

import org.jspecify.annotations.NullMarked;
