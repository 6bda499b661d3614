package io.reactorrdma.spring

import io.reactorrdma.api.RespService
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.flow.map
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.reactor.asCoroutineContext
import kotlinx.coroutines.reactor.awaitSingle
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.assertThat
import org.assertj.core.api.Assertions.assertThatThrownBy
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.extension.RegisterExtension
import org.springframework.security.access.prepost.PreAuthorize
import org.springframework.security.core.context.ReactiveSecurityContextHolder
import org.springframework.security.oauth2.server.resource.authentication.BearerTokenAuthenticationToken

/** Controllers in Kotlin, behind Spring's proxies. */
class KotlinControllersTest {
  @JvmField @RegisterExtension val apps = Apps()

  data class Entry(val owner: String, val note: String?)

  @RespService
  interface Ledger {
    suspend fun enter(note: String?): Entry

    fun doubled(numbers: Flow<Int>): Flow<Int>
  }

  interface Named {
    @RespCommand("NAME") suspend fun name(): String
  }

  @RespController
  open class LedgerController : Ledger, Named {
    @PreAuthorize("hasAuthority('SCOPE_vault')")
    override suspend fun enter(note: String?): Entry {
      delay(1)
      return Entry(name(), note)
    }

    @PreAuthorize("hasAuthority('SCOPE_vault')")
    override fun doubled(numbers: Flow<Int>) = numbers.map { 2 * it }

    override suspend fun name(): String =
      ReactiveSecurityContextHolder.getContext().awaitSingle().authentication!!.name
  }

  private fun <T> asUser(token: String, call: suspend () -> T): T {
    val user = BearerTokenAuthenticationToken(token)
    return runBlocking(ReactiveSecurityContextHolder.withAuthentication(user).asCoroutineContext()) {
      call()
    }
  }

  @Test
  fun suspendFunctionsAndFlowsAreServedCalledAndGuarded() {
    val server =
      apps.full(
        listOf(LedgerController::class.java, SecurityTest.Reactive::class.java),
        "reactor.rdma.server.port=0",
      )
    val factory =
      apps
        .full(
          listOf(),
          "reactor.rdma.client.port=" + Apps.port(server, "rdma.server"),
          "reactor.rdma.client.relay-token=true",
        )
        .getBean(RespClientProxyFactory::class.java)
    val ledger = factory.createClient(Ledger::class.java)

    assertThat(asUser("ann") { ledger.enter(null) }).isEqualTo(Entry("ann", null))
    assertThat(asUser("ann") { ledger.doubled(flowOf(1, 2)).toList() }).containsExactly(2, 4)
    assertThat(asUser("bob") { factory.createClient(Named::class.java).name() }).isEqualTo("bob")
    assertThatThrownBy { asUser("bob") { ledger.enter("mine") } }
      .hasMessageStartingWith("FORBIDDEN ")
    assertThatThrownBy { asUser("bob") { ledger.doubled(flowOf(1)).toList() } }
      .hasMessageStartingWith("FORBIDDEN ")
  }
}
