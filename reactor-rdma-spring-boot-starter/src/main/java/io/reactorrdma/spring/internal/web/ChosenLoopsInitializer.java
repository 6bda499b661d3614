package io.reactorrdma.spring.internal.web;

import io.reactorrdma.channel.RdmaLoopResources;
import io.reactorrdma.spring.internal.settings.Part;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * Keeps the {@link RdmaLoopResources} that a {@code NettyServerCustomizer} gives Boot's web server.
 * Boot would replace them with the loops of its resource factory, and bind TCP with no word. This
 * is no auto-configuration, since such an application may set no property.
 */
final class ChosenLoopsInitializer
    implements ApplicationContextInitializer<ConfigurableApplicationContext> {
  @Override
  public void initialize(ConfigurableApplicationContext context) {
    if (Part.WEBFLUX.missingClass(getClass().getClassLoader()).isEmpty()) {
      context.getBeanFactory().addBeanPostProcessor(new LoopKeeper());
    }
  }

  private static final class LoopKeeper implements BeanPostProcessor {
    /** The factory has all its customizers by now, so the one added here sees what they chose. */
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
      if (bean instanceof NettyReactiveWebServerFactory factory) {
        factory.addServerCustomizers(
            server -> {
              if (server.configuration().loopResources() instanceof RdmaLoopResources) {
                factory.setResourceFactory(null);
              }
              return server;
            });
      }
      return bean;
    }
  }
}
