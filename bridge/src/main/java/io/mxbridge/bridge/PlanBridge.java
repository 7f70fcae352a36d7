package io.mxbridge.bridge;

import io.mxbridge.coding.internal.Loads;
import io.mxbridge.coding.planner.Candidate;
import io.mxbridge.coding.planner.Planner;
import io.mxbridge.coding.planner.StragglerPlan;
import io.mxbridge.coding.planner.internal.CodeRecipe;
import io.mxbridge.coding.planner.internal.Relaunch;
import io.mxbridge.internal.checkpoint.Json;
import java.util.LinkedHashMap;
import java.util.Map;

/** Plans for stragglers. Arrays cross as they do in {@link CodeBridge}, and a plan returns as JSON. */
public final class PlanBridge {
    private PlanBridge() {}

    /** @param edges each worker's, or none for flat codes only */
    public static String plan(
            byte[] delays,
            int rounds,
            double work,
            byte[] speeds,
            int speedRounds,
            byte[] edges,
            double maxCost,
            int spareSlots) {
        Planner planner = Planner.of(CodeBridge.table(delays, rounds), work)
                .speeds(CodeBridge.table(speeds, speedRounds))
                .maxCost(maxCost)
                .spareSlots(spareSlots);
        return describe((edges.length == 0 ? planner : planner.edges(CodeBridge.integers(edges))).plan());
    }

    /** Each candidate's code and policy are the keyword arguments that make them in Python. */
    public static String describe(StragglerPlan plan) {
        return Json.write(Map.of(
                "candidates",
                        plan.candidates().stream().map(PlanBridge::describe).toList(),
                "chosen", plan.candidates().indexOf(plan.chosen()),
                "reason", plan.reason(),
                "probing", plan.probing().toNanos() / 1e9,
                "table", plan.toString()));
    }

    private static Map<String, Object> describe(Candidate candidate) {
        Relaunch relaunch = candidate.relaunch();
        Map<String, Object> policy = relaunch.happens()
                ? Map.of("relaunch_after", relaunch.after(), "cancel_on_relaunch", relaunch.cancels())
                : Map.of();
        return Map.of(
                "name", candidate.toString(),
                "seconds", candidate.seconds(),
                "cost", candidate.cost(),
                "policy", policy,
                "code", arguments(candidate.recipe()));
    }

    private static Map<String, Object> arguments(CodeRecipe code) {
        Map<String, Object> arguments = new LinkedHashMap<>();
        arguments.put("scheme", code.scheme().toString());
        arguments.put("workers", code.workers());
        arguments.put("stragglers", code.stragglers());
        if (code.edges() != null) {
            arguments.put("edges", code.speeds() == null ? Loads.members(code.edges()).length : code.edges());
            arguments.put("edge_stragglers", code.edgeStragglers());
        }
        if (code.speeds() != null) {
            arguments.put("speeds", code.speeds());
            arguments.put("parts", code.parts());
        }
        return arguments;
    }
}
