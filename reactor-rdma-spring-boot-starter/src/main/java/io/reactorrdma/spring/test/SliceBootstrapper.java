package io.reactorrdma.spring.test;

import org.springframework.boot.test.autoconfigure.TestSliceTestContextBootstrapper;

/** Finds the application, and applies the properties of {@link RespControllerTest}. */
final class SliceBootstrapper extends TestSliceTestContextBootstrapper<RespControllerTest> {}
