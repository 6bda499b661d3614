/**
 * Configures reactor-rdma in a Spring Boot application. Nothing starts until a {@code reactor.rdma}
 * property asks. This package holds what an application sees: the annotations, the factory of
 * clients and the customizers. Each part's properties and beans are under {@code internal}.
 */
@NullMarked
package io.reactorrdma.spring;

import org.jspecify.annotations.NullMarked;
