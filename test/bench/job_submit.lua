-- The baseline for submissions.sh: the basic GPU type and time checks, as a site would write them in Lua.
local allowed = { v100 = 8, a100 = 2 }
local fields = { "tres_per_node", "tres_per_job", "tres_per_socket", "tres_per_task" }
local DAY = 24 * 60

local function check_gpus(job)
    for _, field in ipairs(fields) do
        for token in string.gmatch(job[field] or "", "[^,]+") do
            if string.find(token, "gpu", 1, true) then
                local kind, count = string.match(token, "gpu:(%a%w*)[:=]?(%d*)")
                local cap = allowed[kind]
                if not cap then
                    return "ask for a v100 or an a100"
                elseif job.qos ~= "spot" and (tonumber(count) or 1) > cap then
                    return "too many GPUs: use --qos=spot"
                end
            end
        end
    end
end

local function check_time(job)
    local longest = job.qos == "spot" and 14 * DAY or 3 * DAY
    if not job.script then
        longest = 4 * 60
    end
    if job.time_limit == slurm.NO_VAL then
        job.time_limit = longest
    elseif job.time_limit > longest then
        return "the time limit is too long"
    end
end

function slurm_job_submit(job)
    local problem = check_gpus(job) or check_time(job)
    if problem then
        slurm.log_user("%s", problem)
        return slurm.ERROR
    end
    return slurm.SUCCESS
end

function slurm_job_modify()
    return slurm.SUCCESS
end
