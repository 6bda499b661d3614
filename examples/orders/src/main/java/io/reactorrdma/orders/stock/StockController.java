package io.reactorrdma.orders.stock;

import io.reactorrdma.api.Blocking;
import io.reactorrdma.orders.api.SoldOutException;
import io.reactorrdma.orders.api.Stock;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.spring.RespController;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.core.context.SecurityContextHolder;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** The maps and their lock stand in for a database. */
@RespController
class StockController implements Stock {
  private final Map<String, Integer> counts = new HashMap<>();
  private final Set<List<String>> reserved = new HashSet<>();
  private final Sinks.Many<Lot> changes = Sinks.many().multicast().directBestEffort();

  @Override
  @Blocking
  @PreAuthorize("hasAuthority('SCOPE_buy')")
  public synchronized String reserve(String order, String item, int count) {
    String customer =
        Objects.requireNonNull(SecurityContextHolder.getContext().getAuthentication()).getName();
    if (!reserved.contains(List.of(customer, order))) {
      change(item, -positive(count));
      reserved.add(List.of(customer, order));
    }
    return customer;
  }

  @Override
  @PreAuthorize("hasAuthority('SCOPE_restock')")
  public Flux<Lot> restock(Flux<Lot> deliveries) {
    return deliveries
        .publishOn(Schedulers.boundedElastic())
        .map(lot -> change(lot.item(), positive(lot.count())));
  }

  @Override
  public Flux<Lot> watch() {
    return changes.asFlux();
  }

  private synchronized Lot change(String item, int by) {
    int before = counts.getOrDefault(item, 0);
    Lot after = new Lot(item, Math.addExact(before, by));
    if (after.count() < 0) {
      throw new SoldOutException(item, before);
    }
    counts.put(item, after.count());
    changes.tryEmitNext(after);
    return after;
  }

  private static int positive(int count) {
    if (count < 1) {
      throw new RespException("BAD_REQUEST the count must be at least 1");
    }
    return count;
  }
}
