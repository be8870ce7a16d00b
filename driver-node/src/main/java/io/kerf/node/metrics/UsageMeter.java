package io.kerf.node.metrics;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import io.kerf.api.adapter.Activity;
import io.kerf.api.adapter.DeviceProcess;
import io.kerf.api.adapter.Readings;
import io.kerf.api.adapter.Telemetry;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.PciAddress;
import io.kerf.node.gpu.TelemetrySampler.Sample;
import io.kerf.node.metrics.Attribution.PodActivity;
import io.kerf.node.state.GpuReport;
import io.kerf.node.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Measures every use at each sample, and counts how long its pod has been idle. The count goes on only from one sample to
 * the next, so whatever is missing from either starts it again.
 */
final class UsageMeter {

    /** Outlasts the window in which the work of a pod that has ended still shows. */
    private static final int PERIODS_AS_HOLDER = 6;

    /** For not knowing at which moment of its call the adapter read the device. */
    private static final Duration SLACK = Duration.ofSeconds(2);

    private final ContainerIndex containers;
    private final Duration period;
    private final Clock clock;
    private final Map<PciAddress, Round> latest = new ConcurrentHashMap<>();

    private record Holder(DeviceId device, String podUid) {}

    private record IdleStretch(long since, Map<Long, Long> footprint) {}

    /** What one sample of one GPU came to. Filled before it is published. */
    private record Round(
            long beganAt,
            long endedAt,
            Duration pause,
            Map<Long, ProcessOwner> owners,
            Map<Holder, Long> heldAt,
            Map<Holder, IdleStretch> stretches,
            Map<Use.Key, Measurement> measurements) {
        Round(Sample sample) {
            this(
                    sample.beganAt(),
                    sample.endedAt(),
                    sample.pause(),
                    new HashMap<>(),
                    new HashMap<>(),
                    new HashMap<>(),
                    new HashMap<>());
        }
    }

    UsageMeter(ContainerIndex containers, Duration period, Clock clock) {
        this.containers = containers;
        this.period = period;
        this.clock = clock;
    }

    /** The GPU itself, and each partition that has readings. */
    static Map<DeviceId, Readings> devices(GpuReport gpu, Telemetry telemetry) {
        Map<DeviceId, Readings> devices = new LinkedHashMap<>();
        devices.put(DeviceId.whole(gpu.address()), telemetry.card());
        Stream.ofNullable(gpu.gpu())
                .flatMap(answered -> answered.partitions().stream())
                .forEach(partition -> Optional.ofNullable(partition.uuid())
                        .map(telemetry.partitions()::get)
                        .ifPresent(readings -> devices.put(new DeviceId(gpu.address(), partition.slot()), readings)));
        return devices;
    }

    synchronized void forget(PciAddress gpu) {
        latest.remove(gpu);
    }

    synchronized void add(GpuReport gpu, List<Use> uses, Sample sample) {
        Round before = latest.get(gpu.address());
        if (before != null && before.beganAt() - sample.beganAt() > 0) {
            // It was overtaken, and what it shows has not been counted.
            forget(gpu.address());
            return;
        }
        if (before != null && isLate(before, sample.endedAt())) {
            before = null;
        }
        Round round = new Round(sample);
        if (before != null) {
            round.heldAt().putAll(before.heldAt());
            round.heldAt().values().removeIf(at -> sample.beganAt() - at > period.toNanos() * PERIODS_AS_HOLDER);
        }
        Map<DeviceId, Readings> devices = devices(gpu, sample.telemetry());
        for (var held : uses.stream()
                .collect(groupingBy(use -> use.device().hardware()))
                .entrySet()) {
            Readings readings = devices.getOrDefault(held.getKey(), Readings.NONE);
            measure(attribute(held.getKey(), readings, held.getValue(), round, before), round, before);
        }
        latest.put(gpu.address(), round);
    }

    private Attribution attribute(
            DeviceId device, Readings readings, List<Use> uses, Round round, @Nullable Round before) {
        List<Long> pids = requireNonNullElse(readings.processes(), List.<DeviceProcess>of()).stream()
                .map(DeviceProcess::pid)
                .toList();
        round.owners().putAll(containers.owners(pids, before == null ? Map.of() : before.owners()));
        Map<Use.Key, String> podUids = new HashMap<>();
        uses.forEach(use -> containers.podUid(use).ifPresent(uid -> podUids.put(use.key(), uid)));
        podUids.values().forEach(uid -> round.heldAt().put(new Holder(device, uid), round.beganAt()));
        return new Attribution(
                readings,
                uses,
                podUids,
                round.owners(),
                round.heldAt().keySet().stream()
                        .filter(holder -> holder.device().equals(device))
                        .map(Holder::podUid)
                        .collect(toSet()));
    }

    private static void measure(Attribution device, Round round, @Nullable Round before) {
        for (Use use : device.uses()) {
            if (use.pod().isEmpty()) {
                continue;
            }
            String uid = device.podUids().get(use.key());
            var measurement = new Measurement(
                    uid,
                    device.memoryUsedBytes(use).orElse(null),
                    device.utilization(use).orElse(null),
                    uid == null ? null : countIdle(device, use, uid, round, before));
            round.measurements().put(use.key(), measurement);
        }
    }

    private static @Nullable Duration countIdle(
            Attribution device, Use use, String uid, Round round, @Nullable Round before) {
        PodActivity activity = device.activityOfPod(use);
        if (activity == PodActivity.UNKNOWN) {
            return null;
        }
        var holder = new Holder(use.device().hardware(), uid);
        var stretch = new IdleStretch(round.endedAt(), device.footprint(uid));
        if (activity == PodActivity.IDLE
                && before != null
                && covers(device.readings().activity(), before, round)) {
            IdleStretch earlier = before.stretches().get(holder);
            if (earlier != null && earlier.footprint().equals(stretch.footprint())) {
                stretch = earlier;
            }
        }
        round.stretches().put(holder, stretch);
        return Duration.ofNanos(Math.max(0, round.beganAt() - stretch.since()));
    }

    private static boolean covers(@Nullable Activity activity, Round before, Round round) {
        return activity != null
                && activity.window().toNanos() >= round.beganAt() - before.endedAt()
                && activity.window().plus(SLACK).toNanos() >= round.endedAt() - before.beganAt();
    }

    private boolean isLate(Round last, long now) {
        return now - last.beganAt() > last.pause().plus(period).toNanos();
    }

    /** Once the next sample is late, the pod may have begun to work unseen. */
    Measurement of(Use use) {
        Round round = latest.get(use.device().hardware().card());
        if (round == null) {
            return Measurement.NONE;
        }
        Measurement measurement = round.measurements().getOrDefault(use.key(), Measurement.NONE);
        return isLate(round, clock.nanoTime()) ? measurement.withoutIdle() : measurement;
    }
}
