package kotlin.coroutines;

/** Has the name of the last parameter that Kotlin's compiler gives a suspend function. */
public interface Continuation<T> {}
