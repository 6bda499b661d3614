package io.reactorrdma.spring.internal.lifecycle;

import io.reactorrdma.endpoint.RdmaResources;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import reactor.core.Disposable;

/**
 * Ends the library's threads when the last context that uses it closes. This is a post-processor
 * only because Spring makes those before all other beans, and so destroys them after all others.
 */
public final class ResourcesHolder implements BeanFactoryPostProcessor, DisposableBean {
  private final Disposable hold = RdmaResources.retain();

  @Override
  public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {}

  @Override
  public void destroy() {
    hold.dispose();
  }
}
