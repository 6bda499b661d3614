package io.reactorrdma.client.resp;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.client.resp.internal.CallArguments;
import io.reactorrdma.client.resp.internal.CallBuffers;
import io.reactorrdma.client.resp.internal.ProbedCalls;
import io.reactorrdma.metrics.internal.CommandProbe;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.CallFrames;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * The way of a service call to the balancer: its buffers, the changes in its context, the probes
 * and the interceptors, in that order. Immutable.
 */
record ServiceCalls(Balancer balancer, ProbedCalls probed, List<CallInterceptor> interceptors) {

  Mono<RespValue> request(ServiceCall call, CallArguments arguments) {
    return arguments.anyLarge()
        ? CallBuffers.forValue(arguments.given(), held -> reply(call, arguments, held))
        : reply(call, arguments, null);
  }

  Mono<ByteBuf> requestForBuffer(ServiceCall call, CallArguments arguments) {
    return CallBuffers.forBuffer(arguments.given(), held -> reply(call, arguments, held));
  }

  Flux<RespValue> stream(ServiceCall call, CallArguments arguments) {
    return arguments.anyLarge()
        ? CallBuffers.forValues(arguments.given(), held -> elements(call, arguments, held))
        : elements(call, arguments, null);
  }

  Flux<ByteBuf> streamBuffers(ServiceCall call, CallArguments arguments) {
    return CallBuffers.forBuffers(arguments.given(), held -> elements(call, arguments, held));
  }

  private Mono<RespValue> reply(
      ServiceCall described, CallArguments arguments, @Nullable CallBuffers buffers) {
    return Mono.deferContextual(
        context -> {
          ServiceCall call = described.changedBy(context);
          if (probed.isEmpty()) {
            return reply(0, call, arguments, buffers);
          }
          Map<String, String> trace = new HashMap<>();
          ProbedCalls.Started started = start(call, context, trace);
          return CommandProbe.watch(
              Mono.defer(() -> reply(0, traced(call, trace), arguments, buffers)),
              reply -> false,
              started);
        });
  }

  private Flux<RespValue> elements(
      ServiceCall described, CallArguments arguments, @Nullable CallBuffers buffers) {
    return Flux.deferContextual(
        context -> {
          ServiceCall call = described.changedBy(context);
          if (probed.isEmpty()) {
            return elements(0, call, arguments, buffers);
          }
          Map<String, String> trace = new HashMap<>();
          ProbedCalls.Started started = start(call, context, trace);
          return CommandProbe.watch(
              Flux.defer(() -> elements(0, traced(call, trace), arguments, buffers))
                  .doOnNext(element -> started.onRun()),
              started);
        });
  }

  private Mono<RespValue> reply(
      int index, ServiceCall call, CallArguments arguments, @Nullable CallBuffers buffers) {
    if (index == interceptors.size()) {
      return balancer.request(call, arguments, buffers);
    }
    Publisher<RespValue> given =
        interceptors
            .get(index)
            .intercept(
                call,
                changed ->
                    new OneReply(
                        index + 1 == interceptors.size()
                            ? balancer.request(changed, arguments, buffers)
                            : Mono.defer(() -> reply(index + 1, changed, arguments, buffers))));
    // Not next(), whose cancel would keep the interceptor from seeing the completion.
    return given instanceof OneReply one ? one.reply : Flux.from(nonNull(given)).single();
  }

  private Flux<RespValue> elements(
      int index, ServiceCall call, CallArguments arguments, @Nullable CallBuffers buffers) {
    if (index == interceptors.size()) {
      return balancer.stream(call, arguments, buffers);
    }
    Publisher<RespValue> given =
        interceptors
            .get(index)
            .intercept(
                call,
                changed -> Flux.defer(() -> elements(index + 1, changed, arguments, buffers)));
    return Flux.from(nonNull(given));
  }

  private ProbedCalls.Started start(
      ServiceCall call, ContextView context, Map<String, String> trace) {
    return probed.start(String.join("|", call.name), call.operation, context, trace);
  }

  private static ServiceCall traced(ServiceCall call, Map<String, String> trace) {
    byte[][] words = call.headerWords;
    for (Map.Entry<String, String> header : trace.entrySet()) {
      words = CallFrames.withHeader(words, header.getKey(), header.getValue());
    }
    return call.withHeaders(words);
  }

  private static Publisher<RespValue> nonNull(Publisher<RespValue> given) {
    return requireNonNull(given, "An interceptor returned null");
  }

  /** A reply as interceptors see it. One that adds no operator to it costs the call none. */
  private static final class OneReply extends Flux<RespValue> {
    final Mono<RespValue> reply;

    OneReply(Mono<RespValue> reply) {
      this.reply = reply;
    }

    @Override
    public void subscribe(CoreSubscriber<? super RespValue> subscriber) {
      reply.subscribe(subscriber);
    }
  }
}
