package io.reactorrdma.service

import io.netty.buffer.ByteBuf
import io.reactorrdma.resp.Deadline
import io.reactorrdma.resp.RespException
import io.reactorrdma.server.resp.RespHandler
import io.reactorrdma.testing.Machine.PATIENCE
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.asFlow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.flow.fold
import kotlinx.coroutines.flow.map
import kotlinx.coroutines.flow.onCompletion
import kotlinx.coroutines.flow.take
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.launch
import kotlinx.coroutines.reactor.ReactorContext
import kotlinx.coroutines.reactor.asCoroutineContext
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import kotlinx.coroutines.withTimeout
import org.assertj.core.api.Assertions.assertThat
import org.assertj.core.api.Assertions.assertThatIllegalArgumentException
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows
import org.junit.jupiter.api.extension.RegisterExtension
import reactor.core.publisher.Flux
import reactor.core.publisher.Mono
import reactor.util.context.Context
import tools.jackson.module.kotlin.jacksonMapperBuilder

/** Compiled with no option, so Java's reflection has neither the names nor the nullability. */
class KotlinTest {
  data class Item(val name: String, val cents: Long, val note: String? = null)

  class SoldOut(val item: String, val left: Int) : Exception("no more $item")

  interface Shop {
    suspend fun price(name: String, coupon: String?): Item

    suspend fun find(name: String): List<Item>?

    suspend fun forget(count: Int)

    @Throws(SoldOut::class) suspend fun buy(name: String): Int

    suspend fun refuse(): Int

    suspend fun hold(): String

    suspend fun millisLeft(): Long

    fun count(): Flow<Long>

    suspend fun later(): Flow<Item>

    suspend fun total(items: Flow<Item>): Long

    fun shout(words: Flow<String>): Flow<String>

    suspend fun twice(name: String): Long = 2 * price(name, null).cents
  }

  /** The same commands, as Java would declare an earlier version. */
  interface Reactive {
    fun price(name: String): Mono<Item>

    fun shout(words: Flux<String>): Flux<String>

    fun find(name: String): Mono<List<Item>>
  }

  interface Insistent {
    suspend fun find(name: String): List<Item>
  }

  private class Keeper : Shop {
    val started = CompletableDeferred<Unit>()
    val cancelled = CompletableDeferred<Unit>()
    @Volatile var forgotten = 0

    override suspend fun price(name: String, coupon: String?): Item {
      delay(1)
      return Item(name, 250, coupon)
    }

    override suspend fun find(name: String) = if (name == "tea") listOf(Item(name, 1)) else null

    override suspend fun forget(count: Int) {
      forgotten += count
    }

    override suspend fun buy(name: String): Int = throw SoldOut(name, 3)

    override suspend fun refuse(): Int {
      delay(1)
      throw Closed(9)
    }

    override suspend fun hold(): String =
      try {
        started.complete(Unit)
        awaitCancellation()
      } finally {
        cancelled.complete(Unit)
      }

    override suspend fun millisLeft() =
      Deadline.from(currentCoroutineContext()[ReactorContext]!!.context)
        .get()
        .remaining()
        .toMillis()

    override fun count() =
      generateSequence(0L) { it + 1 }.asFlow().onCompletion { cancelled.complete(Unit) }

    override suspend fun later() = flowOf(Item("tea", 1))

    override suspend fun total(items: Flow<Item>) = items.fold(0L) { sum, item -> sum + item.cents }

    override fun shout(words: Flow<String>) = words.map { it.uppercase() }
  }

  /** Checked, as far as the JDK's proxy knows, and declared by no method. */
  class Closed(val opensAt: Int) : Exception()

  @JvmField @RegisterExtension internal val ends = Ends()

  private val keeper = Keeper()
  private val services =
    RespServices.create()
      .codec(JsonCodec.create(jacksonMapperBuilder().build()))
      .error(Closed::class.java)

  private inline fun <reified T : Any> connect(): T =
    ends.connect(services, Shop::class.java, keeper, T::class.java)

  private fun patiently(body: suspend CoroutineScope.() -> Unit) = runBlocking {
    withTimeout(PATIENCE.toMillis(), body)
  }

  @Test
  fun suspendFunctionsGiveValuesNullAndUnit() = patiently {
    val shop = connect<Shop>()
    assertThat(shop.price("tea", "spring")).isEqualTo(Item("tea", 250, "spring"))
    assertThat(shop.price("tea", null)).isEqualTo(Item("tea", 250))
    assertThat(shop.find("tea")).containsExactly(Item("tea", 1))
    assertThat(shop.find("milk")).isNull()
    assertThat(shop.forget(2)).isEqualTo(Unit)
    assertThat(keeper.forgotten).isEqualTo(2)
    assertThat(shop.twice("tea")).isEqualTo(500)
    assertThat(assertThrows<IllegalStateException> { connect<Insistent>().find("milk") })
      .hasMessageContaining("it is null")
  }

  @Test
  fun exceptionsArriveAsThemselves() = patiently {
    for (shop in listOf(connect<Shop>(), services.inProcess(Shop::class.java, keeper))) {
      val soldOut = assertThrows<SoldOut> { shop.buy("tea") }
      assertThat(listOf(soldOut.message, soldOut.item, soldOut.left))
        .containsExactly("no more tea", "tea", 3)
      assertThat(assertThrows<Closed> { shop.refuse() }.opensAt).isEqualTo(9)
    }
  }

  @Test
  fun cancellationAndTheDeadlineReachTheCoroutine() = patiently {
    val shop = connect<Shop>()
    val call = launch { shop.hold() }
    keeper.started.await()
    call.cancel()
    keeper.cancelled.await()

    val allowed = PATIENCE.dividedBy(2)
    val deadline = Deadline.after(allowed).addTo(Context.empty()).asCoroutineContext()
    assertThat(withContext(deadline) { shop.millisLeft() }).isBetween(1, allowed.toMillis() + 1)
  }

  @Test
  fun flowsGoBothWays() = patiently {
    val shop = connect<Shop>()
    assertThat(shop.count().take(1000).toList()).isEqualTo((0L..999L).toList())
    keeper.cancelled.await()
    assertThat(shop.later().toList()).containsExactly(Item("tea", 1))
    assertThat(shop.total(flow { repeat(1000) { emit(Item("tea", 2)) } })).isEqualTo(2000)
    assertThat(shop.shout(flowOf("a", "b")).toList()).containsExactly("A", "B")
  }

  @Test
  fun reactiveAndStockCallersReachCoroutines() {
    val reactive = connect<Reactive>()
    assertThat(reactive.price("tea").block(PATIENCE)).isEqualTo(Item("tea", 250))
    assertThat(reactive.shout(Flux.just("a")).blockLast(PATIENCE)).isEqualTo("A")
    assertThat(services.differences(Reactive::class.java, Shop::class.java)).isEmpty()

    val client =
      ends.serveAndConnect(RespHandler.builder().include(services.serve(Shop::class.java, keeper)))
    assertThat(client.call("FORGET", 1).block(PATIENCE)!!.asString()).isEqualTo("OK")
    assertThat(assertThrows<RespException> { client.call("BUY", "tea").block(PATIENCE) })
      .hasMessage("SOLD_OUT no more tea")
  }

  @JvmInline value class Sku(val code: String)

  interface Inlined {
    suspend fun next(): Sku
  }

  interface Leaky {
    fun parts(): Flow<ByteBuf>
  }

  @Test
  fun whatCannotWorkIsRefused() {
    assertThatIllegalArgumentException()
      .isThrownBy { connect<Inlined>() }
      .withMessageContaining("value class")
    assertThatIllegalArgumentException()
      .isThrownBy { connect<Leaky>() }
      .withMessageContaining("would leak")
  }
}
