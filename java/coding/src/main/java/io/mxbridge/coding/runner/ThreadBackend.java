package io.mxbridge.coding.runner;

import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Gives each task a thread of its own, so that a straggler never holds up another worker or the next round. */
final class ThreadBackend<D> implements Backend<D> {
    private final List<D> data;
    private final ExecutorService threads = Executors.newCachedThreadPool(work -> {
        Thread thread = new Thread(work, "mxbridge-worker");
        thread.setDaemon(true);
        return thread;
    });

    ThreadBackend(List<D> data) {
        this.data = List.copyOf(data);
    }

    @Override
    public int count() {
        return data.size();
    }

    @Override
    public <R> Launched launch(BitSet workers, boolean again, Task<D, R> task, Listener<R> listener) {
        Set<Integer> cancelled = ConcurrentHashMap.newKeySet();
        workers.stream()
                .forEach(index -> threads.execute(() -> {
                    try {
                        listener.answered(index, task.run(new LocalWorker<>(index, data.get(index), cancelled)));
                    } catch (Throwable failure) {
                        listener.failed(index, failure);
                    }
                }));
        return losers -> losers.stream().forEach(cancelled::add);
    }

    @Override
    public void close() {
        threads.shutdown();
    }

    private record LocalWorker<D>(int index, D data, Set<Integer> cancelled) implements Worker<D> {
        @Override
        public boolean isCancelled() {
            return cancelled.contains(index);
        }
    }
}
