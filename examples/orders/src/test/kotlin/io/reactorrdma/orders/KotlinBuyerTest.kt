package io.reactorrdma.orders

import io.reactorrdma.api.RespService
import io.reactorrdma.client.RdmaClient
import io.reactorrdma.client.resp.RespClient
import io.reactorrdma.orders.api.SoldOutException
import io.reactorrdma.orders.api.Stock.Lot
import io.reactorrdma.orders.common.Tokens
import io.reactorrdma.orders.stock.StockApplication
import io.reactorrdma.service.JsonCodec
import io.reactorrdma.service.RespServices
import io.reactorrdma.testing.Machine
import java.util.UUID
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.assertThat
import org.assertj.core.api.Assertions.assertThatExceptionOfType
import org.junit.jupiter.api.Test
import org.springframework.boot.builder.SpringApplicationBuilder

/** A caller in Kotlin, with its own view of the Java interface of the same name. */
class KotlinBuyerTest {
  @RespService
  interface Stock {
    suspend fun reserve(order: String, item: String, count: Int): String

    fun restock(deliveries: Flow<Lot>): Flow<Lot>
  }

  @Test
  fun itRestocksAndReserves() {
    val key = UUID.randomUUID().toString()
    val port = Machine.freePort()
    val bearer = "Bearer " + Tokens(key).issue("ann", "buy restock")
    val server =
      SpringApplicationBuilder(StockApplication::class.java)
        .profiles("stock")
        .run("--orders.key=$key", "--reactor.rdma.server.port=$port")
    val client =
      RespClient.builder(RdmaClient.create())
        .addresses("127.0.0.1:$port")
        .interceptor { call, next -> next.apply(call.header("authorization", bearer)) }
        .build()
    try {
      val stock =
        RespServices.create()
          .codec(JsonCodec.create())
          .error(SoldOutException::class.java)
          .client(Stock::class.java, client)

      runBlocking {
        assertThat(stock.restock(flowOf(Lot("tea", 3), Lot("tea", 2))).toList())
          .containsExactly(Lot("tea", 3), Lot("tea", 5))
        assertThat(stock.reserve("1", "tea", 3)).isEqualTo("ann")
      }
      assertThatExceptionOfType(SoldOutException::class.java)
        .isThrownBy { runBlocking { stock.reserve("2", "tea", 3) } }
        .matches { it.left() == 2 }
    } finally {
      client.dispose()
      server.close()
    }
  }
}
