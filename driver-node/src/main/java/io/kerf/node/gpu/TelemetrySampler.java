package io.kerf.node.gpu;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Telemetry;
import io.kerf.api.device.PciAddress;
import io.kerf.node.time.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The latest telemetry of each GPU.
 *
 * <p>A reading begins only under the lock of a GPU that has just been inspected, so a GPU that Kerf leaves alone is
 * never read. It goes on outside that lock, on a thread of its own, so no claim waits for a slow one. The
 * {@link SampleSchedule} says how often.
 */
public final class TelemetrySampler {
    private static final Logger LOG = LoggerFactory.getLogger(TelemetrySampler.class);
    /** After the next reading should have begun. */
    private static final int PERIODS_UNTIL_STALE = 3;

    private final Duration period;
    private final SampleSchedule schedule;
    private final Executor threads = Executors.newCachedThreadPool(
            Thread.ofPlatform().daemon().name("sampler-", 0).factory());
    private final Map<PciAddress, Sampler> samplers = new ConcurrentHashMap<>();
    private volatile @Nullable Listener listener;

    /**
     * The times are those of {@link System#nanoTime} around the adapter's call.
     *
     * @param pause within which the next is to begin
     */
    public record Sample(Telemetry telemetry, long beganAt, long endedAt, Duration pause) {}

    public interface Listener {
        boolean wantsEveryInspection(PciAddress gpu);

        /** Called on the reading's own thread, and the next does not wait for it. Empty if the reading failed. */
        void sampled(PciAddress gpu, Optional<Sample> sample);
    }

    /** The period is that of the inspections. */
    public TelemetrySampler(Duration period) {
        this.period = period;
        this.schedule = new SampleSchedule(period, Clock.SYSTEM);
    }

    /** Until then no GPU is read. */
    public void turnOn(Listener told) {
        listener = told;
    }

    /** Tells of a scrape, since the readings follow their pace. */
    public void scraped() {
        schedule.scraped();
    }

    /** Has the readings come more often for a while. */
    public void askedForUsage() {
        schedule.askedForUsage();
    }

    /** Does nothing while the GPU's last reading is recent, or has not returned. */
    public void begin(LockedGpu gpu) {
        Listener told = listener;
        if (told != null) {
            samplers.computeIfAbsent(gpu.address(), Sampler::new).begin(gpu.session(), told);
        }
    }

    /** Empty if the last reading failed or is stale. */
    public Optional<Telemetry> latest(PciAddress gpu) {
        return Optional.ofNullable(samplers.get(gpu))
                .map(sampler -> sampler.latest)
                .filter(sample -> System.nanoTime() - sample.beganAt()
                        < sample.pause()
                                .plus(period.multipliedBy(PERIODS_UNTIL_STALE))
                                .toNanos())
                .map(Sample::telemetry);
    }

    private final class Sampler {
        private final PciAddress gpu;
        private volatile @Nullable Sample latest;
        private volatile long readAt =
                System.nanoTime() - schedule.longestPause().toNanos();
        private volatile boolean running;
        private volatile String lastFailure = "";

        Sampler(PciAddress gpu) {
            this.gpu = gpu;
        }

        /** Returns once the reading holds the connection, so that the GPU's next user cannot drop it unawares. */
        void begin(AdapterSession session, Listener told) {
            if (running || !schedule.isDue(readAt, told.wantsEveryInspection(gpu))) {
                return;
            }
            readAt = System.nanoTime();
            running = true;
            Semaphore begun = new Semaphore(0);
            threads.execute(() -> told.sampled(gpu, read(session, begun)));
            begun.acquireUninterruptibly();
        }

        private Optional<Sample> read(AdapterSession session, Semaphore begun) {
            try {
                Optional<Sample> sample = session.useIfOpen(adapter -> {
                    begun.release();
                    long beganAt = System.nanoTime();
                    return new Sample(adapter.telemetry(gpu), beganAt, System.nanoTime(), schedule.longestPause());
                });
                sample.ifPresent(read -> latest = read);
                lastFailure = "";
                return sample;
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            } catch (AdapterException | RuntimeException e) {
                latest = null;
                if (!lastFailure.equals(e.toString())) {
                    LOG.warn(
                            "GPU {} has no telemetry: {}",
                            gpu,
                            e instanceof AdapterException ? e.getMessage() : e.toString());
                }
                lastFailure = e.toString();
            } finally {
                running = false;
                begun.release();
            }
            return Optional.empty();
        }
    }
}
