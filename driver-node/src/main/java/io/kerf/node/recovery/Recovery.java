package io.kerf.node.recovery;

import io.kerf.node.cluster.Standing;
import io.kerf.node.cluster.ThisNode;
import io.kerf.node.hardware.Vendors;
import io.kerf.node.prepare.Allocation;
import io.kerf.node.prepare.ClaimException;
import io.kerf.node.prepare.ClaimSpecs;
import io.kerf.node.prepare.StoredClaims;
import io.kerf.node.records.ClaimRecord;
import io.kerf.node.records.ClaimRecords;
import io.kerf.node.records.ClaimRef;
import io.kerf.node.records.Entry;
import io.kerf.node.recovery.Remedy.Demand;
import io.kerf.node.time.Loop;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Goes through every claim that has a record or a spec, and applies its {@link Remedy}. Used by one thread. */
public final class Recovery {
    private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);

    private final ThisNode node;
    private final Vendors vendors;
    private final StoredClaims stored;
    private final KubeletPods pods;
    private final Looks looks;
    private final ClaimRecords records;
    private final ClaimSpecs specs;
    private final Remedies remedies;
    private final Map<String, Dossier> dossiers = new HashMap<>();
    private final Map<String, String> failures = new HashMap<>();
    private long round;

    public Recovery(
            ThisNode node,
            Vendors vendors,
            StoredClaims stored,
            KubeletPods pods,
            Looks looks,
            ClaimRecords records,
            ClaimSpecs specs,
            Remedies remedies) {
        this.node = node;
        this.vendors = vendors;
        this.stored = stored;
        this.pods = pods;
        this.looks = looks;
        this.records = records;
        this.specs = specs;
        this.remedies = remedies;
    }

    /** One round. A claim that cannot be helped now holds up no other. */
    public void run() throws IOException {
        round++;
        looks.forget();
        Set<String> uids = records.uids();
        uids.addAll(specs.uids());
        dossiers.keySet().retainAll(uids);
        failures.keySet().retainAll(uids);
        Set<String> doubtful = new TreeSet<>(uids);
        for (String uid : uids) {
            attempt(uid, () -> {
                Entry entry = records.entry(uid);
                tidyFiles(uid, entry);
                if (isAsItWas(uid, entry)) {
                    doubtful.remove(uid);
                }
            });
        }
        for (String uid : doubtful) {
            attempt(uid, () -> reconcile(uid));
        }
    }

    private void attempt(String uid, Loop.Step step) {
        try {
            step.run();
        } catch (Exception e) {
            if (!e.toString().equals(failures.put(uid, e.toString()))) {
                LOG.warn("claim {}: cannot recover it, and will keep trying: {}", uid, e.getMessage());
                LOG.debug("claim {}: cannot recover it", uid, e);
            }
        }
    }

    private void tidyFiles(String uid, Entry entry) throws ClaimException, IOException {
        Remedy remedy = Remedy.ofFiles(entry, specs.has(uid));
        if (remedy == Remedy.MEND_RECORD && remedies.mend(uid, entry)) {
            LOG.info("claim {}: wrote its record and the copy again", uid);
        } else if (remedy == Remedy.FORGET && remedies.forget(uid, entry)) {
            LOG.debug("claim {}: cleared its files, since it has no record", uid);
        }
    }

    /** True of nearly every claim in nearly every round, so it asks no GPU and goes by the inventory's last look. */
    private boolean isAsItWas(String uid, Entry entry) {
        Dossier dossier = dossiers.get(uid);
        return entry instanceof Entry.Known(ClaimRecord record, boolean intact)
                && intact
                && dossier != null
                && dossier.isOf(record)
                && dossier.isAtRest(round, pods.mayRunAny(record.pods()))
                && looks.lastAt(record, specs.has(uid))
                        .filter(look -> !dossier.isUnsettled(round, look))
                        .isPresent();
    }

    private void reconcile(String uid) throws ClaimException, IOException {
        if (!(records.entry(uid) instanceof Entry.Known entry)) {
            return;
        }
        ClaimRecord record = entry.record();
        Dossier dossier =
                dossiers.compute(uid, (_, old) -> old != null && old.isOf(record) ? old : new Dossier(record));
        if (!mayTouch(record)) {
            dossier.lostSight();
            return;
        }
        if (!record.released() && dossier.needsAnswer(round, pods.mayRunAny(record.pods()))) {
            ask(record, dossier);
        }
        Demand demand = dossier.demand(round);
        Optional<Look> look = demand == Demand.ALLOCATED ? looks.at(record, specs.has(uid)) : Optional.empty();
        if (look.isEmpty()) {
            dossier.lostSight();
        }
        Remedy remedy = Remedy.ofClaim(record, demand, look.isPresent() && dossier.isUnsettled(round, look.get()));
        if (remedy == Remedy.PREPARE) {
            prepare(entry, dossier, look.orElseThrow());
        } else if (remedy == Remedy.RELEASE
                && remedies.release(record.claim(), entry)
                && records.find(record.claim()).isEmpty()) {
            LOG.info(
                    "claim {}: {}",
                    record.claim(),
                    record.released()
                            ? "removed what its release had to leave"
                            : "released it, since it is no longer allocated here and its pods have left");
        }
    }

    /** A record of admin access names no GPU, and so waits for every vendor. */
    private boolean mayTouch(ClaimRecord record) {
        return node.standing(record.cards().isEmpty() ? vendors.all() : vendors.of(record.cards()))
                instanceof Standing.Free;
    }

    private void ask(ClaimRecord record, Dossier dossier) {
        ClaimRef claim = record.claim();
        try {
            dossier.answered(round, claim.isFromPlugin() ? Allocation.ofLease(record) : stored.find(claim));
        } catch (ClaimException e) {
            dossier.unanswered(round);
            LOG.debug("claim {}: {}", claim, e.getMessage());
        }
    }

    private void prepare(Entry.Known entry, Dossier dossier, Look look) throws ClaimException, IOException {
        try {
            if (remedies.prepare(dossier.allocation(), entry)) {
                dossier.prepared(round, look);
                failures.remove(entry.record().claim().uid());
                if (!look.complete()) {
                    LOG.info(
                            "claim {}: made its missing spec, partition or binding again",
                            entry.record().claim());
                }
            }
        } catch (ClaimException e) {
            dossier.failed(round, look);
            throw e;
        }
    }
}
