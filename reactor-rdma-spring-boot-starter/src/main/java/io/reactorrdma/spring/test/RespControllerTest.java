package io.reactorrdma.spring.test;

import io.reactorrdma.spring.RespClientProxyFactory;
import io.reactorrdma.spring.RespController;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.autoconfigure.OverrideAutoConfiguration;
import org.springframework.boot.test.context.filter.annotation.TypeExcludeFilters;
import org.springframework.context.annotation.ComponentScan.Filter;
import org.springframework.core.annotation.AliasFor;
import org.springframework.test.context.BootstrapWith;
import org.springframework.test.context.junit.jupiter.SpringExtension;

/**
 * Marks a test of {@link RespController} beans, which it calls in this JVM with no port or
 * transport. Calls pass through the real codecs, validation, interceptors, security and exception
 * handlers.
 *
 * <pre>{@code
 * @RespControllerTest(OrdersController.class)
 * class OrdersControllerTest {
 *   @MockitoBean Stock stock;
 *   @Autowired RespClientProxyFactory factory;
 * }
 * }</pre>
 *
 * <p>Of the application's components, the context has only the controllers, {@code
 * ControllerAdvice}, Jackson's modules and those of our types: interceptors, codecs, customizers
 * and sets of commands. Bring in others with {@code @Import}, or mock them. The {@code RespClient}
 * bean and {@link RespClientProxyFactory#createClient(Class)} call the controllers.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@BootstrapWith(SliceBootstrapper.class)
@ExtendWith(SpringExtension.class)
@OverrideAutoConfiguration(enabled = false)
@TypeExcludeFilters(SliceFilter.class)
@ImportAutoConfiguration
public @interface RespControllerTest {
  /** Returns the controllers to test. The default is all of them. */
  @AliasFor("controllers")
  Class<?>[] value() default {};

  /** Returns the controllers to test. The default is all of them. */
  @AliasFor("value")
  Class<?>[] controllers() default {};

  /** Returns properties for the test, each as {@code key=value}. */
  String[] properties() default {};

  /** Returns whether the controllers and the other components named above are included. */
  boolean useDefaultFilters() default true;

  /** Returns filters for further components to include. */
  Filter[] includeFilters() default {};

  /** Returns filters for components to leave out. */
  Filter[] excludeFilters() default {};
}
